agate_test(image_surface SOURCES test_surface.c LIBRARIES agate_objects)

foreach(name tiler coherence clears formats faults)
    agate_test(image_${name} SOURCES test_${name}.c fixture.c LIBRARIES agate_objects)
endforeach()

agate_test(image_tiling_vectors SOURCES test_tiling_vectors.c LIBRARIES agate_objects)
target_compile_definitions(image_tiling_vectors PRIVATE
    VECTORS="${PROJECT_SOURCE_DIR}/../shared/reference/tiling-vectors.tsv")
set_tests_properties(image_tiling_vectors PROPERTIES SKIP_RETURN_CODE 77)
