agate_test(test_tessellator SOURCES test_tessellator.c LIBRARIES agate_objects)
agate_test(test_assembler SOURCES test_assembler.c LIBRARIES agate_objects)
