pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

agate_sources(sources .)
add_library(agate_capture STATIC ${sources})
target_include_directories(agate_capture PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(agate_capture PRIVATE PkgConfig::ZSTD PkgConfig::XXHASH)
