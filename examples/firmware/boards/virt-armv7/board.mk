MSHOT_PORT := armv7-a
DRIVER     := armv7
COMMON     := arm_virt yield_frame
TOOLS      := arm-none-eabi-
CPU_FLAGS  := -mcpu=cortex-a15 -marm -mno-unaligned-access
FLASH      := 0
RAM        := 0x40200000
RAM_BYTES  := 0x10000
QEMU       := qemu-system-arm -M virt -cpu cortex-a15 -m 16 -icount shift=0 -bios
