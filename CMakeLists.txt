cmake_minimum_required(VERSION 3.25)
project(Agate VERSION 0.1.0 DESCRIPTION "PS5 graphics on Vulkan" LANGUAGES C)

option(AGATE_BUILD_RUNTIME "Build libagate and the agate program, not only the recompiler" ON)
option(AGATE_BUILD_TESTS "Build the tests and sample titles" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Werror)

find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# Every C file in the named folders, relative to the calling CMakeLists.txt.
function(agate_sources result)
    list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
    file(GLOB files CONFIGURE_DEPENDS ${patterns})
    set(${result} ${files} PARENT_SCOPE)
endfunction()

add_subdirectory(recompiler)
if(AGATE_BUILD_RUNTIME)
    add_subdirectory(capture)
    add_subdirectory(runtime)
    add_subdirectory(layer)
endif()
include(cmake/Install.cmake)

if(AGATE_BUILD_TESTS AND AGATE_BUILD_RUNTIME)
    enable_testing()
    add_subdirectory(tests)
endif()
