# Firmware: the example on each board, and the tests that run it in QEMU.

# The host builds only the encoder, for its property test.
FIRMWARE_SOURCES := $(filter-out %/encoder.c,$(call sources,sampler/firmware))
NOT_IN_COMMAND   += $(FIRMWARE_SOURCES)

BOARD  ?= mps2-an385
BOARDS := $(notdir $(wildcard examples/firmware/boards/*))

PACKAGES_virt-armv8 := gcc-aarch64-linux-gnu qemu-system-arm
PACKAGES_virt-riscv := gcc-riscv64-unknown-elf qemu-system-misc
PACKAGES_virt-riscv32   := $(PACKAGES_virt-riscv)
PACKAGES_virt-riscv-sbi := $(PACKAGES_virt-riscv)
PACKAGES_leon3      := gcc-sparc64-linux-gnu qemu-system-sparc
board-packages       = $(or $(PACKAGES_$(1)),gcc-arm-none-eabi qemu-system-arm)

.PHONY: firmware-demo
firmware-demo: ## Crash the example in QEMU and print its post-mortem: BOARD=mps2-an385, or another
	$(if $(filter $(BOARD),$(BOARDS)),,$(error BOARD must be one of: $(BOARDS)))
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(call board-packages,$(BOARD)))
	@$(REMAKE) $(BUILD)/microshot
	@$(REMAKE) -s -f examples/firmware/Makefile BOARD=$(BOARD) OUT=$(BUILD)/firmware/$(BOARD) \
		MICROSHOT=$(BUILD)/microshot
	@examples/firmware/post-mortem.sh $(abspath $(BUILD))/microshot $(BUILD)/firmware/$(BOARD)

HEAVY_SUITES += test-firmware
FIRMWARE_TESTS    := $(call objects,$(wildcard tests/firmware/*.c))
FIRMWARE_PACKAGES := $(sort $(foreach b,$(BOARDS),$(call board-packages,$(b))))
BENCH_PACKAGES    += gcc-arm-none-eabi qemu-system-arm iproute2

$(FIRMWARE_TESTS): OBJECT_FLAGS += -O0 -Wno-error -Wno-shadow
$(BUILD)/tests/firmware: $(FIRMWARE_TESTS) $(call objects,$(TEST_SUPPORT)) $(BUILD)/libparts.a
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS) $(CRITERION_LIBS) -o $@

# A command may wait for another test's build, and then for QEMU, which has limits of its own.
.PHONY: test-firmware
test-firmware: ## Run firmware on the example's boards in QEMU
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES) $(FIRMWARE_PACKAGES) \
		gdb-multiarch clang cmake libnewlib-arm-none-eabi)
	@$(REMAKE) $(BUILD)/microshot $(BUILD)/tests/firmware
	@COMMAND_SECONDS=900 scripts/run-tests.sh '$(FILTER)' $(BUILD)/tests/firmware

# clang-tidy sees each file as the board that uses it does.
firmware-tidy = $(patsubst %,$(BUILD)/tidy/%.ok,$(call sources,$(1))): TIDY_FLAGS = \
                -ffreestanding --target=$(3) -Iexamples/firmware/boards/$(2)
# This one needs the C library of a cross compiler.
NOT_TIDIED += tests/firmware/programs/cmake/%
PORTS := sampler/firmware/freestanding/ports
$(eval $(call firmware-tidy,sampler/firmware examples/firmware tests/firmware/programs,mps2-an385,thumbv7m-none-eabi))
$(eval $(call firmware-tidy,examples/firmware/keep_in_flash.c,microbit,thumbv6m-none-eabi))
$(eval $(call firmware-tidy,$(PORTS)/armv7-a examples/firmware/boards/virt-armv7 examples/firmware/common/counter.c,virt-armv7,armv7a-none-eabi))
$(eval $(call firmware-tidy,$(PORTS)/aarch64 examples/firmware/boards/virt-armv8,virt-armv8,aarch64-none-elf))
$(eval $(call firmware-tidy,$(PORTS)/riscv $(wildcard examples/firmware/boards/virt-riscv*),virt-riscv,riscv64-none-elf))
$(eval $(call firmware-tidy,$(PORTS)/sparc examples/firmware/boards/leon3,leon3,sparc-none-elf))
