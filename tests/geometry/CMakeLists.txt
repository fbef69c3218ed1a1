agate_test(test_tessellator SOURCES test_tessellator.c LIBRARIES agate_objects)
agate_test(test_assembler SOURCES test_assembler.c LIBRARIES agate_objects)

agate_assemble(programs)
agate_test(test_stages SOURCES test_stages.c programs.bin LIBRARIES test_guest)
target_compile_definitions(test_stages PRIVATE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/programs.bin")
