foreach(name probes ranges tables)
    agate_assemble(${name} ../recompiler/kernel.inc)
    string(TOUPPER ${name} macro)
    add_compile_definitions(${macro}="${CMAKE_CURRENT_BINARY_DIR}/${name}.bin")
endforeach()

add_library(test_probe STATIC probe.c probes.bin tables.bin)
target_link_libraries(test_probe PUBLIC test_kernel)

foreach(name samples texels rays tables)
    agate_test(test_${name} SOURCES test_${name}.c LIBRARIES test_probe)
endforeach()
agate_test(test_prediction SOURCES test_prediction.c ranges.bin LIBRARIES agate_recompiler_objects)
