find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(SPIRV_TOOLS SPIRV-Tools REQUIRED)

add_library(test_kernel STATIC kernel.c)
target_link_libraries(test_kernel PUBLIC test_guest)

foreach(name reported unusual)
    agate_assemble(${name} kernel.inc)
    agate_test(test_${name} SOURCES test_${name}.c ${name}.bin LIBRARIES test_kernel)
    target_compile_definitions(test_${name} PRIVATE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/${name}.bin")
endforeach()
add_test(NAME test_reported_unmapped COMMAND test_reported unmapped)
set_tests_properties(test_reported_unmapped PROPERTIES LABELS software)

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
agate_test(test_guards SOURCES test_guards.c LIBRARIES agate_recompiler_objects)
