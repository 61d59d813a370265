# The same board in supervisor mode, over the OpenSBI that comes with QEMU.
BOARD_FOLDER := $(HERE)/boards/virt-riscv
include $(BOARD_FOLDER)/board.mk
BOARD_FLAGS := -DBOARD_HAS_SBI
DRIVER      := sbi
FLASH       := 0x80200000
RAM         := 0x80300000
QEMU        := qemu-system-riscv64 -M virt -cpu rv64,sscofpmf=true -m 64 -icount shift=0 -kernel
