MSHOT_PORT := sparc
COMMON     := yield_frame
TOOLS      := sparc64-linux-gnu-
CPU_FLAGS  := -m32 -mcpu=leon3 -msoft-float
LIBGCC     :=
FLASH      := 0
RAM        := 0x40000000
RAM_BYTES  := 0x20000
QEMU       := qemu-system-sparc -M leon3_generic -m 16 -icount shift=5 -bios
