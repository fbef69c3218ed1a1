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
title(churn AGAT00007 NAME "Making and freeing")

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
    set_property(TEST ${name} APPEND PROPERTY LABELS title)
endforeach()
add_test(NAME titles_window COMMAND xvfb-run --auto-servernum ${suite} Window)
set_tests_properties(titles_window PROPERTIES RESOURCE_LOCK xvfb LABELS title)
set_property(TEST titles_hangs APPEND PROPERTY LABELS software)
add_test(NAME titles_soak COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/soak.py
                                  ${PROJECT_BINARY_DIR} --frames 1500 --quick)
set_tests_properties(titles_soak PROPERTIES LABELS title)
set_tests_properties(titles_coverage PROPERTIES SKIP_RETURN_CODE 77)
