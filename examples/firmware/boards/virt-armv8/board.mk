MSHOT_PORT := aarch64
DRIVER     := armv8
COMMON     := arm_virt yield_frame
TOOLS      := aarch64-linux-gnu-
CPU_FLAGS  := -mcpu=cortex-a57 -mgeneral-regs-only -mstrict-align
FLASH      := 0
RAM        := 0x40200000
RAM_BYTES  := 0x20000
QEMU       := qemu-system-aarch64 -M virt,gic-version=2 -cpu cortex-a57 -smp 2 -m 16 \
              -icount shift=0 -bios
