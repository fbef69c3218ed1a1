find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
pkg_check_modules(VULKAN REQUIRED IMPORTED_TARGET vulkan)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

set(shader ${CMAKE_CURRENT_SOURCE_DIR}/spin.comp)
add_custom_command(OUTPUT spin_spirv.h spin.spv DEPENDS spin.comp
    COMMAND ${GLSLANG} --quiet -V --vn spin_spirv -o spin_spirv.h ${shader}
    COMMAND ${GLSLANG} --quiet -V -o spin.spv ${shader})

add_executable(layer_scenarios scenarios.c host.c spin_spirv.h)
add_executable(own_device ${PROJECT_SOURCE_DIR}/layer/example/own_device.c)
add_executable(png_pixels png_pixels.c)
target_link_libraries(png_pixels PRIVATE PkgConfig::PNG)
foreach(program layer_scenarios own_device png_pixels)
    target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                               ${PROJECT_SOURCE_DIR}/runtime/include)
    target_compile_definitions(${program} PRIVATE _GNU_SOURCE)
    target_link_libraries(${program} PRIVATE PkgConfig::VULKAN Threads::Threads)
    set_target_properties(${program} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

set(suite ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py ${PROJECT_BINARY_DIR})
add_test(NAME layer_guest COMMAND ${suite} Guest)
add_test(NAME layer_recorder COMMAND ${suite} Recorder)
add_test(NAME layer_under_a_title COMMAND ${suite} UnderATitle)
set_tests_properties(layer_under_a_title PROPERTIES LABELS title)
add_test(NAME layer_hangs COMMAND ${suite} Hangs)
set_tests_properties(layer_hangs PROPERTIES LABELS software)
set_property(TEST layer_guest layer_recorder layer_hangs APPEND PROPERTY LABELS threads)

# Sanitized layers cannot be loaded by programs that we did not build.
if(NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    add_test(NAME layer_vkcube COMMAND xvfb-run --auto-servernum ${suite} Cube)
    set_tests_properties(layer_vkcube PROPERTIES RESOURCE_LOCK xvfb)
    add_test(NAME layer_renderdoc COMMAND ${Python3_EXECUTABLE}
             ${CMAKE_CURRENT_SOURCE_DIR}/test_renderdoc.py ${PROJECT_BINARY_DIR})
endif()
