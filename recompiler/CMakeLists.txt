agate_sources(sources . base isa ir lift memory passes predict stages structure spirv)

# The tests link the objects, to reach what the shared library hides.
add_library(agate_recompiler_objects STATIC ${sources})
target_include_directories(agate_recompiler_objects PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(agate_recompiler_objects PUBLIC PkgConfig::XXHASH m)
