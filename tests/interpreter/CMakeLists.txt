add_library(interpreter STATIC access.c conversions.c dispatch.c division.c ds.c floats.c formats.c
                               integers.c memory.c real.c registers.c scalar.c vector.c)
target_link_libraries(interpreter PUBLIC agate_recompiler_objects)

# device.c defines what the launcher calls, so the linker takes no device from libagate.
add_executable(interpret_cases run_cases.c device.c)
target_link_libraries(interpret_cases PRIVATE interpreter agate_cli)
set_target_properties(interpret_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

file(GLOB cases ${PROJECT_SOURCE_DIR}/../shared/cases/*/*.json)
add_test(NAME interpreter_shared_cases COMMAND interpret_cases ${cases})
set_tests_properties(interpreter_shared_cases PROPERTIES SKIP_RETURN_CODE 77)
