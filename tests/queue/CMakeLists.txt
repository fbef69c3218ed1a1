agate_assemble(shaders)
add_library(test_guest STATIC guest.c scene.c shaders.bin)
target_compile_definitions(test_guest PRIVATE SHADERS="${CMAKE_CURRENT_BINARY_DIR}/shaders.bin")
target_include_directories(test_guest PUBLIC .)
target_link_libraries(test_guest PUBLIC agate_objects PkgConfig::CMOCKA)

foreach(name packets dispatches draws pixels repeats cache scout)
    agate_test(test_${name} SOURCES test_${name}.c LIBRARIES test_guest)
    set_property(TEST test_${name} APPEND PROPERTY LABELS threads)
endforeach()

add_test(NAME test_scout_crash COMMAND test_scout crash)

foreach(program many_draws submit_cost cold_frame)
    add_executable(${program} ${program}.c)
    target_link_libraries(${program} PRIVATE test_guest)
    set_target_properties(${program} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()
