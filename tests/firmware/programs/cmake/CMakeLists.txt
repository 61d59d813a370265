# Firmware as docs/firmware.md has a user build it: CMake, newlib, and none of the example's files.
cmake_minimum_required(VERSION 3.13)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(app C ASM)

set(cpu -mcpu=cortex-m3 -mthumb)
add_executable(app.elf app.c)
target_include_directories(app.elf PRIVATE .)
target_compile_options(app.elf PRIVATE ${cpu} -O2 -flto -ffunction-sections)
target_link_options(app.elf PRIVATE ${cpu} -O2 -g -flto -nostartfiles --specs=nosys.specs
                    -Wl,--gc-sections -T${CMAKE_SOURCE_DIR}/app.ld)
target_link_libraries(app.elf PRIVATE m)

add_subdirectory(../../../../sampler/firmware microshot)
microshot_add_to(app.elf PORT cortex-m)

add_custom_command(TARGET app.elf POST_BUILD COMMAND arm-none-eabi-objcopy -O binary app.elf app.bin)
