add_library(differential STATIC generate_alu.c generate_flow.c generate_memory.c generator.c program.c rig.c)
target_link_libraries(differential PUBLIC interpreter agate_objects)

foreach(program each_opcode random_programs)
    add_executable(${program} ${program}.c)
    target_link_libraries(${program} PRIVATE differential)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()
