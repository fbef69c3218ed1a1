# Builds PS5 titles with clang-19 and lld-19, into build/titles/NAME. They take no flag from the host
# build, since they are another platform's programs.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(CLANG clang-19 REQUIRED)
find_program(LLD ld.lld-19 REQUIRED)
find_program(LLVM_MC llvm-mc-19 REQUIRED)
find_program(LLVM_OBJCOPY llvm-objcopy-19 REQUIRED)

set(title_root ${PROJECT_BINARY_DIR}/titles)
set(title_flags --target=x86_64-sie-ps5 -Wno-invalid-or-nonexistent-directory -nostdlibinc
    -ffreestanding -std=c17 -O2 -g -fstack-protector-strong -Wall -Wextra -Wshadow -Werror)
add_custom_target(titles ALL)

# Compiles into FOLDER, and appends the objects to the list named RESULT.
function(title_objects result folder)
    cmake_parse_arguments(ARG "" "" "SOURCES;FLAGS;DEPENDS" ${ARGN})
    file(MAKE_DIRECTORY ${folder})
    foreach(source ${ARG_SOURCES})
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source STEM stem)
        add_custom_command(OUTPUT ${folder}/${stem}.o
            COMMAND ${CLANG} ${title_flags} ${ARG_FLAGS} -MD -MF ${folder}/${stem}.d -c ${source}
                    -o ${folder}/${stem}.o
            DEPENDS ${source} ${ARG_DEPENDS} DEPFILE ${folder}/${stem}.d VERBATIM)
        list(APPEND ${result} ${folder}/${stem}.o)
    endforeach()
    set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# Imports stay undefined, for make_title.py to name by NID. LINKED keeps the symbols, for a debugger.
function(title_link target linked output)
    cmake_parse_arguments(ARG "" "" "OBJECTS;FLAGS;OPTIONS" ${ARGN})
    add_custom_command(OUTPUT ${output} BYPRODUCTS ${linked}
        COMMAND ${LLD} ${ARG_FLAGS} -z undefs -z now -z norelro -z max-page-size=0x4000
                -z separate-loadable-segments -o ${linked} ${ARG_OBJECTS}
        COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/make_title.py ${linked} ${output}
                ${ARG_OPTIONS}
        DEPENDS ${ARG_OBJECTS} make_title.py VERBATIM)
    add_custom_target(${target} DEPENDS ${output})
    add_dependencies(${target} title_support)
    add_dependencies(titles ${target})
endfunction()

title_objects(support ${CMAKE_CURRENT_BINARY_DIR}/support FLAGS -fPIC
              SOURCES system/start.c support/check.c support/gpu.c support/shaders.c)
add_custom_target(title_support DEPENDS ${support})

# title(FOLDER ID NAME text [OPTIONS for make_title.py]): from the folder's C files and its shaders.s.
function(title name id)
    cmake_parse_arguments(ARG "" NAME OPTIONS ${ARGN})
    set(work ${CMAKE_CURRENT_BINARY_DIR}/${name})
    agate_sources(sources ${name})
    title_objects(objects ${work} SOURCES ${sources} FLAGS -fPIC -ftls-model=local-exec)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/shaders.s)
        add_custom_command(OUTPUT ${work}/shaders.bin
            COMMAND ${LLVM_MC} -triple=amdgcn -mcpu=gfx1013 -mattr=+wavefrontsize64 -filetype=obj
                    -I ${CMAKE_CURRENT_SOURCE_DIR}/support -o ${work}/shaders.elf
                    ${CMAKE_CURRENT_SOURCE_DIR}/${name}/shaders.s
            COMMAND ${LLVM_OBJCOPY} -O binary -j .text ${work}/shaders.elf ${work}/shaders.bin
            DEPENDS ${name}/shaders.s support/macros.s VERBATIM)
        title_objects(objects ${work} SOURCES support/shader_code.c FLAGS -fPIC -I${work}
                      DEPENDS ${work}/shaders.bin)
    endif()
    title_link(title_${name} ${work}/eboot.elf ${title_root}/${name}/eboot.bin
               FLAGS -pie --gc-sections -u process_parameter_block OPTIONS ${ARG_OPTIONS}
               OBJECTS ${objects} ${support})
    configure_file(param.json.in ${title_root}/${name}/sce_sys/param.json @ONLY)
endfunction()

# title_module(TITLE NAME OUTPUT [OPTIONS...]): from modules/NAME.c in the title's folder.
function(title_module title name output)
    set(work ${CMAKE_CURRENT_BINARY_DIR}/${title}/${name})
    title_objects(objects ${work} SOURCES ${title}/modules/${name}.c
                  FLAGS -fPIC -fvisibility=default)
    title_link(title_module_${name} ${work}/module.elf ${title_root}/${title}/${output}
               FLAGS -shared OPTIONS ${ARGN} OBJECTS ${objects})
endfunction()
