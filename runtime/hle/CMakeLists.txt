enable_language(ASM)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)
find_package(zydis REQUIRED)

agate_sources(sources . loader process kernel agc video system)
add_library(agate_hle STATIC ${sources} process/switch.S)
target_link_libraries(agate_hle PUBLIC agate_objects PRIVATE PkgConfig::JANSSON PkgConfig::LIBMD
                                                             Zydis::Zydis m)
