add_custom_command(OUTPUT probes.bin
    COMMAND ${LLVM_MC} -triple=amdgcn -mcpu=gfx1013 -filetype=obj -o probes.o
            ${CMAKE_CURRENT_SOURCE_DIR}/probes.s
    COMMAND ${LLVM_OBJCOPY} -O binary -j .text probes.o probes.bin
    DEPENDS probes.s)

add_library(test_probe STATIC probe.c probes.bin)
target_compile_definitions(test_probe PRIVATE PROBES="${CMAKE_CURRENT_BINARY_DIR}/probes.bin")
target_link_libraries(test_probe PUBLIC test_kernel)

foreach(name samples texels rays)
    agate_test(test_${name} SOURCES test_${name}.c LIBRARIES test_probe)
endforeach()
