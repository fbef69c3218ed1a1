find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(CLANG clang-19 REQUIRED)
find_program(LLD ld.lld-19 REQUIRED)

foreach(wave 32 64)
    set(object kernels.w${wave})
    add_custom_command(OUTPUT ${object}.hsaco DEPENDS kernels.cl
        COMMAND ${CLANG} -target amdgcn-amd-amdhsa -mcpu=gfx1013 -nogpulib -O2
                $<IF:$<EQUAL:${wave},64>,-mwavefrontsize64,-mno-wavefrontsize64>
                -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl -o ${object}.o
        COMMAND ${LLD} -shared ${object}.o -o ${object}.hsaco)
endforeach()
add_custom_target(cli_kernels ALL DEPENDS kernels.w32.hsaco kernels.w64.hsaco)

set(suite ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_cli.py $<TARGET_FILE:agate>
          ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME cli_usage COMMAND ${suite} Usage)
add_test(NAME cli_bad_files COMMAND ${suite} BadFiles)
add_test(NAME cli_shaders COMMAND ${suite} Shaders)
add_test(NAME cli_dispatch COMMAND ${suite} Dispatch)
set_tests_properties(cli_dispatch PROPERTIES LABELS software)
add_test(NAME cli_exec COMMAND xvfb-run --auto-servernum ${suite} Exec)
set_tests_properties(cli_exec PROPERTIES RESOURCE_LOCK xvfb)
