# The recorder: processes, the perf route, and the demonstration.

NOT_IN_COMMAND += $(filter-out kernel-shim/linux/perf/$(ARCH)/%,\
                    $(wildcard kernel-shim/linux/perf/*/*.c))
NOT_TIDIED     += $(filter-out kernel-shim/linux/perf/$(ARCH)/%,\
                    $(wildcard kernel-shim/linux/perf/*/*.c))
TEST_PACKAGES  += clang lld mold bsdutils patch sqlite3 libc6-dbg
BENCH_PACKAGES += linux-perf sqlite3 python3 perl g++ clang lld mold

.PHONY: demo
demo: ## Install what is missing, build, and draw flame graphs of an example and of sqlite3
	@$(call install-packages,$(ALL_BUILD_PACKAGES) sqlite3 libc6-dbg)
	+@$(REMAKE) all
	@scripts/demo.sh $(BUILD)

# Not position-independent, so that nm gives the address for a breakpoint. Every call stays a frame.
TEST_INPUTS += $(BUILD)/test-inputs/scenes
$(BUILD)/test-inputs/scenes: tests/cli/record/programs/scenes.c
	$(call say,CC)
	$(Q)$(CC) -O1 -g -fno-inline -fno-pie -no-pie -pthread $< -o $@

# For wall-clock profiles. Without optimisation, its frames are based on the frame pointer.
BENCH_PACKAGES += postgresql
TEST_INPUTS    += $(BUILD)/test-inputs/waits-O0 $(BUILD)/test-inputs/waits-O2
$(BUILD)/test-inputs/waits-O%: tests/programs/waits.c
	$(call say,CC)
	$(Q)$(CC) -O$* -g -D_GNU_SOURCE -pthread $< -o $@
