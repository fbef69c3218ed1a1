find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(LLVM_MC llvm-mc-19 REQUIRED)

agate_test(isa_decode SOURCES test_decode.c LIBRARIES agate_recompiler_objects)

add_executable(disassemble_stream disassemble_stream.c)
target_link_libraries(disassemble_stream PRIVATE agate_recompiler_objects)
set_target_properties(disassemble_stream PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

set(compare ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/compare_with_llvm.py ${LLVM_MC} $<TARGET_FILE:disassemble_stream>)
add_test(NAME isa_every_form COMMAND ${compare} --table ${PROJECT_SOURCE_DIR}/recompiler/isa/opcodes.def)
add_test(NAME isa_shared_shaders COMMAND ${compare} --shaders ${PROJECT_SOURCE_DIR}/../shared/shaders)
set_tests_properties(isa_shared_shaders PROPERTIES SKIP_RETURN_CODE 77)
