# Builds firmware for one board. Run it from the project's root:
#
#     make -f examples/firmware/Makefile BOARD=microbit
#
# `make firmware-demo BOARD=microbit` does that, and runs the result.

HERE      := examples/firmware
BOARD     ?= mps2-an385
OUT       ?= build/firmware/$(BOARD)
MICROSHOT ?= build/microshot
PROGRAM   ?= $(HERE)/demo.c
OPTIMISE  ?= -Os
NAME      := demo
RULES     ?= $(MICROSHOT) rules $(if $(QUIET),--quiet)

BOARD_FOLDER := $(HERE)/boards/$(BOARD)
BOARD_SOURCE  = $(BOARD_FOLDER)/board.c
LIBGCC       := -lgcc
include $(BOARD_FOLDER)/board.mk sampler/firmware/microshot.mk

SOURCES := $(MSHOT_SOURCES) $(BOARD_SOURCE) \
           $(wildcard $(HERE)/cpus/$(MSHOT_PORT)/*.[cS]) \
           $(patsubst %,$(HERE)/common/%.c,board scheduler $(COMMON))
ifdef DRIVER
SHIM    := kernel-shim/freestanding
SOURCES += $(HERE)/common/counter.c $(wildcard $(SHIM)/core/*.c) $(SHIM)/drivers/$(DRIVER).c \
           $(SHIM)/access/$(DRIVER).c
endif
OBJECTS := $(PROGRAM:%=$(OUT)/obj/$(NAME)/%.o) $(SOURCES:%=$(OUT)/obj/%.o)

# Debian's compilers for Linux add unwind tables, position independence and more, unless told.
COMPILER ?= $(TOOLS)gcc
PROGRAM_COMPILER ?= $(COMPILER)
FLAGS    := $(CPU_FLAGS) $(OPTIMISE) -std=gnu11 -Wall -Wextra $(if $(WERROR),-Werror) \
            -ffreestanding -ffunction-sections -fdata-sections -fno-pie -fno-stack-protector \
            -fno-asynchronous-unwind-tables -fno-unwind-tables \
            $(MSHOT_CFLAGS) -I$(BOARD_FOLDER) $(BOARD_FLAGS) $(SETTINGS)
NO_LIBC  := -nostdinc -isystem $(shell $(COMPILER) -print-file-name=include)
MEMORY   := flash_start=$(FLASH) flash_bytes=0x40000 ram_start=$(RAM) ram_bytes=$(RAM_BYTES)

.DELETE_ON_ERROR:
.PHONY: all
all: $(OUT)/$(NAME).bin $(OUT)/board.sh

$(OUT)/obj/%.o: % $(HERE)/Makefile $(BOARD_FOLDER)/board.mk
	@mkdir -p $(@D)
	$(COMPILER) $(FLAGS) $(NO_LIBC) -MMD -MP -MT $@ -c $< -o $@

$(OUT)/obj/$(NAME)/%.o: % $(HERE)/Makefile $(BOARD_FOLDER)/board.mk
	@mkdir -p $(@D)
	$(PROGRAM_COMPILER) $(FLAGS) $(PROGRAM_FLAGS) -MMD -MP -MT $@ -c $< -o $@

$(OUT)/$(NAME).elf: $(OBJECTS) $(HERE)/common/sections.ld sampler/firmware/microshot.ld $(MICROSHOT)
	$(TOOLS)gcc $(CPU_FLAGS) $(LIBRARY_FLAGS) -nostdlib -static -Wl,--gc-sections,-z,noexecstack \
		$(MEMORY:%=-Wl,--defsym=%) $(MSHOT_LDFLAGS) -T $(HERE)/common/sections.ld \
		$(LINK_FLAGS) $(OBJECTS) $(LIBGCC) -o $@
	$(RULES) $@

# Given the ELF file itself, QEMU would clear the ring at every reset.
$(OUT)/$(NAME).bin: $(OUT)/$(NAME).elf
	$(TOOLS)objcopy -O binary $< $@

# For run.sh.
$(OUT)/board.sh: $(HERE)/Makefile $(BOARD_FOLDER)/board.mk
	@mkdir -p $(@D)
	printf '%s\n' 'qemu="$(QEMU)"' ram=$(RAM) ram_bytes=$(RAM_BYTES) tools=$(TOOLS) >$@

-include $(OBJECTS:.o=.d)
