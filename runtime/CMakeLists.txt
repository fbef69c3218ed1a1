find_package(Threads REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

agate_sources(sources core vulkan memory pm4 record state draw export image geometry)

# The tests link the objects, to reach what the shared library hides.
add_library(agate_objects STATIC ${sources})
target_include_directories(agate_objects PUBLIC include .)
target_compile_definitions(agate_objects PUBLIC _GNU_SOURCE PRIVATE AGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(agate_objects PUBLIC agate_recompiler_objects agate_capture
                      Threads::Threads PkgConfig::JANSSON)

find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)
target_include_directories(agate_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/spirv)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/spirv)

# The text of the program that an export writes, as an array.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/program.c.in)
file(READ export/program.c.in program HEX)
string(REGEX REPLACE "(..)" "0x\\1," program "${program}")
file(CONFIGURE OUTPUT spirv/export_program.h
     CONTENT "static const char export_program[] = {${program}0};\n")

# agate_glsl(NAME SOURCE [-DMACRO...]): makes NAME_spirv.h, which defines the array NAME_spirv.
function(agate_glsl name source)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/spirv/${name}_spirv.h)
    add_custom_command(
        OUTPUT ${header}
        COMMAND ${GLSLANG} --quiet --target-env vulkan1.2 ${ARGN} --vn ${name}_spirv
                --depfile ${header}.d -o ${header} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
        DEPENDS ${source}
        DEPFILE ${header}.d
        VERBATIM)
    target_sources(agate_objects PRIVATE ${header})
endfunction()

agate_glsl(copy_samples image/shaders/copy.frag -DSAMPLES)
agate_glsl(copy_texels image/shaders/copy.frag)
agate_glsl(cover image/shaders/cover.vert)
agate_glsl(fetch_bits image/shaders/fetch.comp)
agate_glsl(fetch_float image/shaders/fetch.comp -DFLOAT)
agate_glsl(find_clears image/shaders/find_clears.comp)
agate_glsl(paint_colour image/shaders/paint.frag -DCOLOUR)
agate_glsl(paint_depth image/shaders/paint.frag -DDEPTH)
agate_glsl(paint_stencil image/shaders/paint.frag -DSTENCIL)
agate_glsl(resolve_bits image/shaders/resolve.frag)
agate_glsl(resolve_float image/shaders/resolve.frag -DFLOAT)
agate_glsl(tile image/shaders/tile.comp -DTO_GUEST)
agate_glsl(untile image/shaders/tile.comp)

add_subdirectory(amdgpu)
add_subdirectory(hle)
add_subdirectory(cli)
