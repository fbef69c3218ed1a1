find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(SPIRV_TOOLS SPIRV-Tools REQUIRED)

add_custom_command(OUTPUT reported.bin
    COMMAND ${LLVM_MC} -triple=amdgcn -mcpu=gfx1013 -filetype=obj -o reported.o
            ${CMAKE_CURRENT_SOURCE_DIR}/reported.s
    COMMAND ${LLVM_OBJCOPY} -O binary -j .text reported.o reported.bin
    DEPENDS reported.s)
agate_test(test_reported SOURCES test_reported.c reported.bin LIBRARIES test_guest)
target_compile_definitions(test_reported PRIVATE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/reported.bin")

add_library(spirv_validator STATIC validate.c)
target_link_libraries(spirv_validator PUBLIC agate_recompiler_objects ${SPIRV_TOOLS} -l:libstdc++.so.6)

add_executable(recompile_corpus recompile_corpus.c)
target_link_libraries(recompile_corpus PRIVATE agate_cli spirv_validator)
set_target_properties(recompile_corpus PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

foreach(part 1 2 3)
    add_test(NAME recompile_shared_shaders_${part}
             COMMAND recompile_corpus --part ${part}/3 ${PROJECT_SOURCE_DIR}/../shared/shaders/manifest.tsv)
    set_tests_properties(recompile_shared_shaders_${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME recompile_stress_shapes
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/stress_shapes.py $<TARGET_FILE:recompile_corpus>)
set_tests_properties(recompile_stress_shapes PROPERTIES SKIP_RETURN_CODE 77)
