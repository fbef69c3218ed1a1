foreach(name memory validation)
    agate_test(device_${name} SOURCES test_${name}.c LIBRARIES agate_objects)
endforeach()
