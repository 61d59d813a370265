# mps2-an505 with both sides of TrustZone. SIDE says which one has microshot.
include $(HERE)/boards/mps2-an505/board.mk
ifeq ($(SIDE),non-secure)
BOARD_FLAGS := -DBOARD_IS_NON_SECURE
FLASH       := 0x28200000
RAM         := 0x28300000
QEMU        := qemu-system-arm -M mps2-an505 -icount shift=5 \
               -device loader,file=gate.bin,addr=0x10000000 \
               -device loader,file=trustzone.bin,addr=$(FLASH) -name
endif
