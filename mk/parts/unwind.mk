# The unwinder.

REQUIRED += libunwind-dev:libunwind.h zlib1g-dev:zlib.h
LIBS     += -lunwind-generic -lunwind -lz

TEST_PACKAGES  += clang lld mold perl sqlite3
BENCH_PACKAGES += g++ python3
BENCH_INPUTS   += $(BUILD)/bench/unwind

$(BUILD)/bench/unwind: TEST_LIBS += $(PARTS) $(LIBS)
$(BUILD)/bench/unwind: $(call objects,$(call sources,tests/unwind/support))
