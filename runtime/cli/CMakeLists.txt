pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(MSGPACK REQUIRED IMPORTED_TARGET msgpack)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

agate_sources(commands commands)
list(TRANSFORM commands REPLACE "^.*/([a-z_]+)\\.c$" "COMMAND(\\1)\n" OUTPUT_VARIABLE table)
string(JOIN "" table ${table})
file(CONFIGURE OUTPUT commands.inc CONTENT "${table}")

# The tests and fuzz targets link what the commands are made of.
agate_sources(sources . captures kernels)
list(FILTER sources EXCLUDE REGEX "/(main|help)\\.c$")
add_library(agate_cli STATIC ${sources})
target_include_directories(agate_cli PUBLIC .)
target_link_libraries(agate_cli PUBLIC agate_objects PkgConfig::JANSSON PkgConfig::LIBELF
                                       PkgConfig::MSGPACK PkgConfig::PNG)

add_executable(agate main.c help.c ${commands})
target_include_directories(agate PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(agate PRIVATE AGATE_PROGRAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(agate PRIVATE agate_cli agate_amdgpu_server agate_hle)
add_subdirectory(window)
add_dependencies(agate agate_window agate_amdgpu)
