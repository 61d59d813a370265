# The MPS2 with a Cortex-M33, which starts in the secure state.
include $(HERE)/boards/mps2-an385/board.mk
BOARD_SOURCE := $(HERE)/boards/mps2-an385/board.c
CPU_FLAGS    := -mcpu=cortex-m33 -mthumb -mfloat-abi=hard -mfpu=fpv5-sp-d16
FLASH        := 0x10000000
RAM          := 0x38000000
QEMU         := $(abspath $(HERE)/boards/mps2-an505/qemu.sh)
