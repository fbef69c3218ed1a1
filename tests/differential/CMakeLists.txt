add_library(differential STATIC generate_alu.c generate_flow.c generate_memory.c generator.c
                                on_device.c on_evaluator.c program.c rig.c)
target_link_libraries(differential PUBLIC evaluator interpreter spirv_validator agate_objects)

target_compile_options(differential PRIVATE -UNDEBUG)

foreach(program each_opcode random_programs)
    add_executable(${program} ${program}.c)
    target_link_libraries(${program} PRIVATE differential)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

foreach(part 1 2)
    add_test(NAME each_opcode_${part} COMMAND each_opcode --part ${part}/2)
endforeach()
add_test(NAME random_programs COMMAND random_programs --count 1500)
# v_div_fmas_f64 with a denormal result, which is rounded once.
add_test(NAME random_program_253734 COMMAND random_programs --first 253734 --count 1)
# A predicted jump target inside an instruction, where the words read as an interpolation.
add_test(NAME random_program_316205 COMMAND random_programs --first 316205 --count 1)
add_test(NAME random_programs_validated COMMAND random_programs --first 1500 --count 300 --validate)
