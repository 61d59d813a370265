MSHOT_PORT := riscv
DRIVER     := riscv
COMMON     := yield_frame riscv_virt
TOOLS      := riscv64-unknown-elf-
CPU_FLAGS  := -march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany
FLASH      := 0x80000000
RAM        := 0x80100000
RAM_BYTES  := 0x20000
QEMU       := qemu-system-riscv64 -M virt -cpu rv64,sscofpmf=true -m 16 -icount shift=0 -bios
