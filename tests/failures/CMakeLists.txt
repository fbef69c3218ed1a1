find_package(Python3 REQUIRED COMPONENTS Interpreter)

agate_assemble(programs ../recompiler/kernel.inc)
add_executable(failure_scenarios scenarios.c programs.bin)
target_link_libraries(failure_scenarios PRIVATE test_kernel)
target_compile_definitions(failure_scenarios PRIVATE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/programs.bin")
set_target_properties(failure_scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

foreach(class Captures Titles Reports Validation DriverFault)
    string(TOLOWER failures_${class} name)
    add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_failures.py
             ${PROJECT_BINARY_DIR} ${class})
    set_tests_properties(${name} PROPERTIES LABELS software SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(failures_titles PROPERTIES LABELS title)
