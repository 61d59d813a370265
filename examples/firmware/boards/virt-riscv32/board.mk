MSHOT_PORT    := riscv
COMMON        := yield_frame riscv_virt
TOOLS         := riscv64-unknown-elf-
CPU_FLAGS     := -march=rv32imac_zicsr -mabi=ilp32
# gcc 12 finds no 32-bit libraries for a name with _zicsr in it.
LIBRARY_FLAGS := -march=rv32imac
FLASH         := 0x80000000
RAM           := 0x80100000
RAM_BYTES     := 0x10000
QEMU          := qemu-system-riscv32 -M virt -m 16 -icount shift=5 -bios
