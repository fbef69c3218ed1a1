include(Titles.cmake)

title(sample AGAT00001 NAME "Agate sample")

pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
add_executable(compare_sample reference/compare.c reference/painter.c sample/scene.c)
target_link_libraries(compare_sample PRIVATE PkgConfig::PNG m)
set_target_properties(compare_sample PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
