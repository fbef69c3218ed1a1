pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# agate_test(NAME SOURCES file... LIBRARIES library...): one cmocka program.
function(agate_test name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(${name} ${ARG_SOURCES})
    target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA ${ARG_LIBRARIES})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    add_test(NAME ${name} COMMAND ${name})
endfunction()

find_program(LLVM_MC llvm-mc-19 REQUIRED)
find_program(LLVM_OBJCOPY llvm-objcopy-19 REQUIRED)

# agate_assemble(NAME [included file...]): NAME.s becomes raw code in NAME.bin, for a target that
# lists that as a source.
function(agate_assemble name)
    add_custom_command(OUTPUT ${name}.bin
        COMMAND ${LLVM_MC} -triple=amdgcn -mcpu=gfx1013 -filetype=obj -o ${name}.o
                -I ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.s
        COMMAND ${LLVM_OBJCOPY} -O binary -j .text ${name}.o ${name}.bin
        DEPENDS ${name}.s ${ARGN})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
