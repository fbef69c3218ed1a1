include(Titles.cmake)

title(sample AGAT00001 NAME "Agate sample")
install(DIRECTORY ${title_root}/sample DESTINATION ${CMAKE_INSTALL_DATADIR}/agate)
title(calls AGAT00002 NAME "System calls")
title(threads AGAT00003 NAME "Threads and modules" OPTIONS --bare --bundled counter)
title_module(threads counter sce_module/libcounter.prx)
title_module(threads plugin extras/libplugin.prx --bundled counter)
title(queues AGAT00004 NAME "Two queues")
title(geometry AGAT00005 NAME "Geometry and tessellation")
title(faults AGAT00006 NAME "Faults")

pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
add_executable(compare_sample reference/compare.c reference/painter.c sample/scene.c)
target_link_libraries(compare_sample PRIVATE PkgConfig::PNG m)
set_target_properties(compare_sample PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

agate_test(test_emulation SOURCES test_emulation.c LIBRARIES agate_hle)

set(suite ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_titles.py ${PROJECT_BINARY_DIR})
foreach(class Sample Calls Pipelines Faults Hangs Loading Coverage)
    string(TOLOWER titles_${class} name)
    add_test(NAME ${name} COMMAND ${suite} ${class})
endforeach()
add_test(NAME titles_window COMMAND xvfb-run --auto-servernum ${suite} Window)
set_tests_properties(titles_window PROPERTIES RESOURCE_LOCK xvfb)
set_tests_properties(titles_hangs PROPERTIES LABELS software)
set_tests_properties(titles_coverage PROPERTIES SKIP_RETURN_CODE 77)
