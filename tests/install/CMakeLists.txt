# A sanitized library cannot be loaded by the plain programs that this test builds.
if(NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test_install.sh ${PROJECT_BINARY_DIR})
endif()
