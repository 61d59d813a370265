# microshot for firmware that make builds. Set MSHOT_PORT to cortex-m, armv7-a, aarch64, riscv or
# sparc, include this file, and use the three lists. After linking, run `microshot rules` on the ELF.

MSHOT_ROOT := $(patsubst %sampler/firmware/microshot.mk,%,$(lastword $(MAKEFILE_LIST)))

MSHOT_SOURCES = $(wildcard $(MSHOT_ROOT)sampler/firmware/freestanding/*.c) \
                $(wildcard $(MSHOT_ROOT)sampler/firmware/freestanding/extras/*.c) \
                $(wildcard $(MSHOT_ROOT)sampler/firmware/freestanding/ports/$(MSHOT_PORT)/*.[cS]) \
                $(addprefix $(MSHOT_ROOT)formats/ring/freestanding/,lane.c block.c)
MSHOT_CFLAGS  = -g -I$(MSHOT_ROOT). -I$(MSHOT_ROOT)include
MSHOT_LDFLAGS = -L$(MSHOT_ROOT)sampler/firmware -Wl,--build-id

# Or an ELF file that `microshot rules` refused would be up to date for the next make.
.DELETE_ON_ERROR:
