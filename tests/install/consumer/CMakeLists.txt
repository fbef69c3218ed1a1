cmake_minimum_required(VERSION 3.25)
project(Consumer C)

find_package(Agate 0.1 REQUIRED)

add_executable(embed embed.c)
target_link_libraries(embed PRIVATE Agate::recompiler)

add_executable(submit submit.c)
target_link_libraries(submit PRIVATE Agate::runtime)
