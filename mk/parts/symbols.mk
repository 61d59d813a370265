# ELF files and the symbolizer.

# Debian 12 keeps libdwarf's headers in a folder named libdwarf, and later versions in one that
# pkg-config names. Set both variables to build with another copy.
LIBDWARF_CFLAGS ?= $(shell pkg-config --cflags libdwarf 2>/dev/null) -I/usr/include/libdwarf
LIBDWARF_LIBS   ?= -ldwarf
override CPPFLAGS += $(patsubst -I%,-isystem %,$(LIBDWARF_CFLAGS))

REQUIRED += libdeflate-dev:libdeflate.h libdwarf-dev:libdwarf.h liblzma-dev:lzma.h \
            libiberty-dev:libiberty/demangle.h,demangle.h
LIBS     += $(LIBDWARF_LIBS) -ldeflate -llzma -liberty

TEST_PACKAGES += g++ clang lld mold llvm dwz debuginfod curl xz-utils python3
BENCH_PACKAGES += libc6-dbg binutils-$(subst _,-,$(ARCH))-linux-gnu-dbg elfutils rustc
BENCH_PACKAGES += nodejs default-jdk-headless

HEAVY_SUITES   += test-languages
LANGUAGE_TESTS := $(call objects,$(wildcard tests/languages/*.c))

$(LANGUAGE_TESTS): OBJECT_FLAGS += -O0 -Wno-error -Wno-shadow
$(BUILD)/tests/languages: $(LANGUAGE_TESTS) $(call objects,$(TEST_SUPPORT)) $(BUILD)/libparts.a
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS) $(CRITERION_LIBS) -o $@

.PHONY: test-languages
test-languages: ## Profile programs in Go, Rust, JavaScript, Java, Erlang and Lua
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES) golang-go rustc nodejs \
		default-jdk-headless erlang-base luajit)
	@$(REMAKE) $(BUILD)/microshot $(BUILD)/tests/languages
	@scripts/run-tests.sh '$(FILTER)' $(BUILD)/tests/languages
