pkg_check_modules(SDL2 REQUIRED IMPORTED_TARGET sdl2)

add_library(agate_window MODULE window.c input.c)
target_include_directories(agate_window PRIVATE ../.. ../../include)
target_link_libraries(agate_window PRIVATE PkgConfig::SDL2)
set_target_properties(agate_window PROPERTIES
    OUTPUT_NAME agate-window LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/agate)
