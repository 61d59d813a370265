MSHOT_PORT := cortex-m
TOOLS      := arm-none-eabi-
CPU_FLAGS  := -mcpu=cortex-m3 -mthumb
FLASH      := 0
RAM        := 0x20000000
RAM_BYTES  := 0x10000
QEMU        = qemu-system-arm -M $(BOARD) -icount shift=5 -kernel
