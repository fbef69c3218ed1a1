option(AGATE_FUZZ "Link the fuzz targets with libFuzzer" OFF)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(OBJCOPY llvm-objcopy-19 REQUIRED)
find_library(SPIRV_TOOLS SPIRV-Tools REQUIRED)

set(kernels ${PROJECT_BINARY_DIR}/tests/cli/kernels)
add_custom_command(OUTPUT seeds/made DEPENDS make_seeds.py cli_kernels
    COMMAND ${CMAKE_COMMAND} -E make_directory seeds/code_object seeds/shader seeds/title
    COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_BINARY_DIR}/titles/sample/eboot.bin seeds/title
    COMMAND ${CMAKE_COMMAND} -E copy ${kernels}.w32.hsaco ${kernels}.w64.o seeds/code_object
    COMMAND ${OBJCOPY} -O binary -j .text ${kernels}.w32.hsaco seeds/shader/kernels
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/make_seeds.py seeds
    COMMAND ${CMAKE_COMMAND} -E touch seeds/made)
add_custom_target(fuzz_seeds DEPENDS seeds/made)
add_dependencies(fuzz_seeds title_sample)

# Without libFuzzer a target is a test over its seeds and what fuzzing once found, in findings/.
function(fuzz_target name)
    set(target fuzz_${name})
    add_executable(${target} ${name}.c)
    target_link_libraries(${target} PRIVATE fuzz_support ${ARGN})
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    add_dependencies(${target} fuzz_seeds)
    if(AGATE_FUZZ)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
        return()
    endif()
    target_link_libraries(${target} PRIVATE fuzz_driver)
    file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
    add_test(NAME ${target}
             COMMAND sh -c "\"$0\" seeds/${name}/* \"$@\"" $<TARGET_FILE:${target}> ${findings})
endfunction()

add_library(fuzz_support STATIC driver/support.c)
target_link_libraries(fuzz_support PUBLIC agate_cli)

add_library(fuzz_driver OBJECT driver/main.c)
target_link_libraries(fuzz_driver PRIVATE agate_cli)

fuzz_target(agc_header agate_hle)
fuzz_target(cache)
fuzz_target(capture)
fuzz_target(case_file)
fuzz_target(code_object)
fuzz_target(pm4)
fuzz_target(shader ${SPIRV_TOOLS} stdc++)
fuzz_target(title agate_hle)
if(NOT AGATE_FUZZ)
    set_tests_properties(fuzz_capture fuzz_pm4 PROPERTIES LABELS software)
endif()
