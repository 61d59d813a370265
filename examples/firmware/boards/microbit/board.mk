MSHOT_PORT := cortex-m
TOOLS      := arm-none-eabi-
CPU_FLAGS  := -mcpu=cortex-m0 -mthumb
FLASH      := 0
RAM        := 0x20000000
RAM_BYTES  := 0x4000
QEMU       := qemu-system-arm -M microbit -icount shift=5 -kernel
