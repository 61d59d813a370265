# The same board with another processor.
BOARD_FOLDER := $(HERE)/boards/mps2-an385
include $(BOARD_FOLDER)/board.mk
CPU_FLAGS := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16
