pkg_check_modules(LIBDRM REQUIRED libdrm)

add_library(agate_amdgpu_server STATIC server.c)
target_link_libraries(agate_amdgpu_server PUBLIC agate_objects)

# Preloaded into guest programs, so it links nothing but the C library and takes no sanitizer.
agate_sources(sources client)
add_library(agate_amdgpu MODULE ${sources})
target_include_directories(agate_amdgpu PRIVATE .)
target_include_directories(agate_amdgpu SYSTEM PRIVATE ${LIBDRM_INCLUDE_DIRS})
target_compile_definitions(agate_amdgpu PRIVATE _GNU_SOURCE)
target_compile_options(agate_amdgpu PRIVATE -fno-sanitize=all)
target_link_options(agate_amdgpu PRIVATE -fno-sanitize=all)
target_link_libraries(agate_amdgpu PRIVATE Threads::Threads)
set_target_properties(agate_amdgpu PROPERTIES
    OUTPUT_NAME agate-amdgpu LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/agate)
