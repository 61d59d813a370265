# microshot for firmware that CMake builds:
#
#     add_subdirectory(microshot/sampler/firmware)
#     microshot_add_to(my_firmware PORT cortex-m)
#
# The sources are compiled with your target's flags, and find mshot_config.h on its include path.
cmake_minimum_required(VERSION 3.13)

get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
set(here "${CMAKE_CURRENT_LIST_DIR}")
find_program(MICROSHOT microshot HINTS "${root}/build" NO_CMAKE_FIND_ROOT_PATH
             DOC "The microshot command, which writes the unwind rules after linking")

file(GLOB core "${here}/freestanding/*.c" "${here}/freestanding/extras/*.c")
foreach(port cortex-m armv7-a aarch64 riscv sparc)
    add_library(microshot-${port} INTERFACE)
    target_sources(microshot-${port} INTERFACE ${core}
        "${here}/freestanding/ports/${port}/port.c" "${here}/freestanding/ports/${port}/entry.S"
        "${root}/formats/ring/freestanding/lane.c" "${root}/formats/ring/freestanding/block.c")
    target_include_directories(microshot-${port} INTERFACE "${root}" "${root}/include")
    target_compile_options(microshot-${port} INTERFACE -g)
    target_link_options(microshot-${port} INTERFACE "-L${here}" "LINKER:--build-id")
endforeach()

# Call it before adding the commands that make a .bin or .hex, so that they hold the rules.
function(microshot_add_to target)
    cmake_parse_arguments(PARSE_ARGV 1 given "" PORT "")
    if(NOT TARGET "microshot-${given_PORT}")
        message(FATAL_ERROR "microshot: PORT must be cortex-m, armv7-a, aarch64, riscv or sparc")
    endif()
    if(NOT CMAKE_ASM_COMPILER_LOADED)
        message(FATAL_ERROR "microshot: add ASM to the languages of your project()")
    endif()
    if(NOT MICROSHOT)
        message(FATAL_ERROR "microshot: cannot find the command; build it, or set -DMICROSHOT=PATH")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES microshot-${given_PORT})
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
                       COMMAND "${MICROSHOT}" rules "$<TARGET_FILE:${target}>")
endfunction()
