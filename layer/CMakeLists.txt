include(GNUInstallDirs)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
find_package(Threads REQUIRED)

add_library(agate_layer OBJECT common/layer.c)
target_include_directories(agate_layer PUBLIC ${PROJECT_SOURCE_DIR} ../runtime/include)
target_compile_definitions(agate_layer PUBLIC _GNU_SOURCE AGATE_LAYER_VERSION="${PROJECT_VERSION}")
target_link_libraries(agate_layer PUBLIC Threads::Threads)

# A manifest names its library by a relative path, which holds both built and installed.
function(agate_layer name kind)
    set(target VkLayer_agate_${name})
    set(manifest ${PROJECT_SOURCE_DIR}/manifests/${target}.json)
    set(folder share/vulkan/${kind}_layer.d)
    agate_sources(sources ${name})
    add_library(${target} MODULE ${sources})
    target_link_libraries(${target} PRIVATE agate_layer ${ARGN})
    set_target_properties(${target} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/agate)
    configure_file(${manifest} ${PROJECT_BINARY_DIR}/${folder}/${target}.json COPYONLY)
    install(TARGETS ${target} DESTINATION lib/agate)
    install(FILES ${manifest} DESTINATION ${folder})
endfunction()

agate_layer(address_replay explicit)
agate_layer(recorder implicit PkgConfig::JANSSON PkgConfig::XXHASH)
agate_layer(guest implicit agate_runtime_shared)
set_target_properties(VkLayer_agate_guest PROPERTIES
    INSTALL_RPATH $ORIGIN/../../${CMAKE_INSTALL_LIBDIR})
# The runtime leaves signal handlers behind, and after a hang, a device.
target_link_options(VkLayer_agate_guest PRIVATE LINKER:-z,nodelete)

add_dependencies(agate VkLayer_agate_address_replay VkLayer_agate_recorder)
