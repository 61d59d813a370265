# The arm64 build, and its tests in a Linux guest whose PMU raises real overflow interrupts.

ARM64_CC    := aarch64-linux-gnu-gcc
ARM64_BUILD := $(BUILD)/arm64
ARM64_TOOLS := gcc-aarch64-linux-gnu libc6-dev-arm64-cross

# Whatever the parts need a header from, so the sysroot follows as they add libraries.
ARM64_LIBRARIES = $(foreach r,$(filter %.h,$(REQUIRED)),$(firstword $(subst :, ,$(r)))) \
                  $(filter lib%-dev,$(BUILD_PACKAGES))
ARM64_PACKAGES  = $(ARM64_LIBRARIES) busybox-static jq sqlite3 linux-image-cloud-arm64/first

# $(call arm64-make,TARGETS), in a recipe that has set the shell's $sysroot.
arm64-make = $(SUBMAKE) $(1) BUILD=$(ARM64_BUILD) CC="$(ARM64_CC) --sysroot=$$sysroot" \
             AR=aarch64-linux-gnu-ar SANITIZE= CPPFLAGS= \
             LDFLAGS="-Wl,-rpath-link=$$sysroot/usr/lib/aarch64-linux-gnu"

HEAVY_SUITES += test-guest

.PHONY: arm64 test-guest guest-programs
arm64: ## Cross-build for arm64 into build/arm64, with libraries in a private sysroot
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(ARM64_TOOLS))
	+@sysroot=$$(scripts/arm64-sysroot.sh $(ARM64_PACKAGES)) && $(call arm64-make,all)

test-guest: ## Test the arm64 build in QEMU on real overflow interrupts; CASE=stat picks a file
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(ARM64_TOOLS) qemu-system-arm cpio)
	+@sysroot=$$(scripts/arm64-sysroot.sh $(ARM64_PACKAGES)) && \
		$(call arm64-make,all guest-programs) && \
		tests/guest/run.sh "$$sysroot" $(ARM64_BUILD) '$(CASE)'

# The guest finds each on its PATH. GUEST_FLAGS, set for one program, adds to its flags.
GUEST_PROGRAMS := $(addprefix $(BUILD)/guest/bin/,shares shares-signed waits \
                    $(basename $(notdir $(wildcard tests/guest/programs/*.c))))
guest-programs: $(GUEST_PROGRAMS)

define link-guest-program
$(call say,CC)
$(Q)$(CC) -O2 -g -fomit-frame-pointer -D_GNU_SOURCE $(INCLUDES) $< $(GUEST_FLAGS) $(LDFLAGS) \
	-pthread -o $@
endef

$(BUILD)/guest/bin/%: tests/guest/programs/%.c
	$(link-guest-program)
$(BUILD)/guest/bin/shares $(BUILD)/guest/bin/shares-signed: tests/programs/shares.c
	$(link-guest-program)
$(BUILD)/guest/bin/shares-signed: GUEST_FLAGS := -mbranch-protection=pac-ret+leaf
$(BUILD)/guest/bin/waits: tests/programs/waits.c
	$(link-guest-program)
