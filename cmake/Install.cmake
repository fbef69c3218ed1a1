# The shared libraries, and everything that `cmake --install` and `cpack` deliver.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The library libNAME.so, known to CMake projects as Agate::ALIAS, made of a static one's objects.
function(agate_shared_library name alias objects headers description)
    set(target agate_${alias}_shared)
    set(stub ${PROJECT_BINARY_DIR}/${target}.c)
    file(CONFIGURE OUTPUT ${stub} CONTENT "typedef int cmake_needs_a_source_file;\n")
    add_library(${target} SHARED ${stub})
    add_library(Agate::${alias} ALIAS ${target})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} EXPORT_NAME ${alias} EXPORT_COMPILE_COMMANDS OFF
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${headers}>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${objects}>)
    # Clang leaves the runtime of a sanitizer to the program.
    if(NOT CMAKE_C_FLAGS MATCHES -fsanitize)
        target_link_options(${target} PRIVATE LINKER:--no-undefined)
    endif()
    install(TARGETS ${target} EXPORT AgateTargets)
    install(DIRECTORY ${headers}/agate TYPE INCLUDE)

    file(RELATIVE_PATH includes_from_here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
         ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/library.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

agate_shared_library(agate-recompiler recompiler agate_recompiler_objects recompiler/include
                     "RDNA machine code to SPIR-V")

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Agate)
write_basic_package_version_file(AgateConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT AgateTargets NAMESPACE Agate:: FILE AgateConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/AgateConfigVersion.cmake DESTINATION ${package_folder})

if(NOT AGATE_BUILD_RUNTIME)
    return()
endif()

agate_shared_library(agate runtime agate_objects runtime/include "${PROJECT_DESCRIPTION}")
target_link_options(agate_runtime_shared PRIVATE
    LINKER:--exclude-libs,$<TARGET_FILE_NAME:agate_recompiler_objects>)

# The program finds the stand-in device at ../lib/agate from itself.
install(TARGETS agate DESTINATION bin)
install(TARGETS agate_window agate_amdgpu DESTINATION lib/agate)

add_custom_command(OUTPUT agate.1 agate.bash DEPENDS agate
    COMMAND agate --manual > agate.1
    COMMAND agate --completion > agate.bash)
add_custom_target(agate_manual ALL DEPENDS agate.1 agate.bash)
install(FILES ${PROJECT_BINARY_DIR}/agate.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/agate.bash RENAME agate
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/agate OPTIONAL)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_NAME agate)
    set(CPACK_PACKAGE_CONTACT "The Agate project")
    set(CPACK_PACKAGE_DESCRIPTION
        "Translates a title's PM4 command streams into Vulkan and its RDNA shaders into SPIR-V.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mesa-vulkan-drivers, libgl1-mesa-dri, renderdoc")
    include(CPack)
endif()
