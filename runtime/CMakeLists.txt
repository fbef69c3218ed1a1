find_package(Threads REQUIRED)

agate_sources(sources core vulkan memory pm4 state draw image geometry)

# The tests link the objects, to reach what the shared library hides.
add_library(agate_objects STATIC ${sources})
target_include_directories(agate_objects PUBLIC include .)
target_compile_definitions(agate_objects PUBLIC _GNU_SOURCE)
target_link_libraries(agate_objects PUBLIC agate_recompiler_objects Threads::Threads)

add_subdirectory(amdgpu)
add_subdirectory(cli)
