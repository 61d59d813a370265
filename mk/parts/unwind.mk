# The unwinder.

REQUIRED += libunwind-dev:libunwind.h
LIBS     += -lunwind-generic -lunwind

TEST_PACKAGES  += clang lld mold perl sqlite3 libc6-arm64-cross musl-tools
BENCH_PACKAGES += g++ python3 bzip2 brotli openssl gmp-ecm flac lame opus-tools libjpeg-turbo-progs \
                  webp x264 ffmpeg busybox-static luajit ruby php-cli
BENCH_INPUTS   += $(BUILD)/bench/unwind $(BUILD)/bench/hidden_cfi

$(BUILD)/bench/unwind $(BUILD)/bench/hidden_cfi: TEST_LIBS += $(PARTS) $(LIBS)
$(BUILD)/bench/unwind $(BUILD)/bench/hidden_cfi: $(call objects,$(call sources,tests/unwind/support))

# What a signal handler calls may need nothing but what the compiler itself may emit.
LINT_TARGETS += lint-unwind-symbols
.PHONY: lint-unwind-symbols
lint-unwind-symbols: $(call objects,$(call sources,unwind/freestanding formats/elf/freestanding))
	@$(CC) -r -nostdlib $^ -o $(BUILD)/unwind-freestanding.o
	@! nm -u $(BUILD)/unwind-freestanding.o | grep -vwE 'mem(cpy|set)|_GLOBAL_OFFSET_TABLE_'

HEAVY_SUITES += test-unwind-go
.PHONY: test-unwind-go
test-unwind-go: ## Test the unwinding of Go programs, stripped and not, for x86-64 and arm64
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES) golang-go)
	+@TEST_GO=1 $(SUBMAKE) check SUITE=unwind FILTER='go/*'
