pkg_check_modules(XCB REQUIRED IMPORTED_TARGET xcb)

add_executable(test_vkcube test_vkcube.c)
target_link_libraries(test_vkcube PRIVATE PkgConfig::CMOCKA PkgConfig::XCB)
target_compile_definitions(test_vkcube PRIVATE _GNU_SOURCE AGATE_PROGRAM="$<TARGET_FILE:agate>")
set_target_properties(test_vkcube PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME test_vkcube COMMAND xvfb-run --auto-servernum
         "--server-args=-noreset -screen 0 640x640x24" $<TARGET_FILE:test_vkcube>)
set_tests_properties(test_vkcube PROPERTIES RESOURCE_LOCK xvfb)

# The strides are odd, so that both wave sizes and both optimization levels come up.
function(sample_cases folder stride)
    add_test(NAME cases_${folder} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sample_cases.sh
             $<TARGET_FILE:agate> ${PROJECT_SOURCE_DIR}/../shared/cases/${folder} ${stride} ${ARGN})
    set_tests_properties(cases_${folder} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
sample_cases(wave 3 --validate=core,sync)
sample_cases(measured 3)
sample_cases(piglit 21 --memory mirror)
