# The freestanding counter drivers, and `recover`.

# Real register access compiles only for its own target, as do the programs that run it.
SHIM_ACCESS    := kernel-shim/freestanding/access
NOT_IN_COMMAND += $(SHIM_ACCESS)/%
NOT_TIDIED     += tests/kernel-shim/drivers/programs/%

shim-tidy = $(patsubst %,$(BUILD)/tidy/$(SHIM_ACCESS)/%.c.ok,$(1)): TIDY_FLAGS = \
            -ffreestanding --target=$(2)
$(eval $(call shim-tidy,apple armv8,aarch64-none-elf))
$(eval $(call shim-tidy,armv7,armv7a-none-eabi))
$(eval $(call shim-tidy,riscv sbi,riscv64-none-elf))
$(eval $(call shim-tidy,sun4v,sparcv9-none-elf))
$(eval $(call shim-tidy,x86,i586-none-elf))

# Rows of the tests' tables leave out the fields that they do not need.
$(BUILD)/obj/tests/kernel-shim/drivers/%.o: OBJECT_FLAGS += -Wno-missing-field-initializers

# The tools on whose output `recover` is tested.
TEST_PACKAGES  += xxd bsdextrautils gdb-multiarch time
BENCH_PACKAGES += xxd time

HEAVY_SUITES += test-drivers

.PHONY: test-drivers
test-drivers: ## Build each counter driver for its real target, and run those that QEMU has
	@$(call install-packages,gcc gcc-arm-none-eabi gcc-aarch64-linux-gnu gcc-riscv64-unknown-elf \
		gcc-sparc64-linux-gnu gcc-powerpc-linux-gnu libc6-dev-powerpc-cross qemu-user \
		qemu-system-arm qemu-system-misc qemu-system-x86)
	@tests/kernel-shim/drivers/targets.sh $(BUILD)/drivers
