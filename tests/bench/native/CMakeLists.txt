pkg_check_modules(VULKAN REQUIRED IMPORTED_TARGET vulkan)
pkg_check_modules(LIBDRM_AMDGPU REQUIRED IMPORTED_TARGET libdrm_amdgpu)

add_library(bench_native_jobs STATIC gpu.c job.c pipeline.c process.c recording.c workloads.c)
target_include_directories(bench_native_jobs PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_native_jobs PUBLIC agate_objects PkgConfig::VULKAN m)

file(GLOB shaders CONFIGURE_DEPENDS shaders/*.comp shaders/*.vert shaders/*.frag)
foreach(shader ${shaders})
    cmake_path(GET shader FILENAME name)
    string(REPLACE . _ name ${name})
    add_custom_command(
        OUTPUT ${name}.h
        COMMAND ${GLSLANG} --quiet --target-env vulkan1.2 --vn ${name} -o ${name}.h ${shader}
        DEPENDS ${shader} shaders/common.glsl
        VERBATIM)
    target_sources(bench_native_jobs PRIVATE ${name}.h)
endforeach()

add_executable(bench_native main.c)
add_executable(bench_native_record record.c)
target_link_libraries(bench_native PRIVATE bench_native_jobs)
target_link_libraries(bench_native_record PRIVATE bench_native_jobs PkgConfig::LIBDRM_AMDGPU)
set_target_properties(bench_native_record PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# This folder is all that another machine needs, besides the shared libraries.
set(folder ${PROJECT_BINARY_DIR}/native)
set_target_properties(bench_native PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
add_executable(bench_pipeline pipeline_time.c)
target_link_libraries(bench_pipeline PRIVATE bench_native_jobs agate_cli)
set_target_properties(bench_pipeline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
add_custom_command(
    OUTPUT recorded
    COMMAND agate exec --discard --guest radv -- $<TARGET_FILE:bench_native_record> ${folder}
    COMMAND ${CMAKE_COMMAND} -E touch recorded
    DEPENDS bench_native_record
    COMMENT "Compiling the benchmark's workloads with RADV"
    VERBATIM)
add_custom_target(bench_native_recordings DEPENDS recorded bench_native)
