# The recording format.

REQUIRED      += libzstd-dev:zstd.h
LIBS          += -lzstd
TEST_PACKAGES += zstd

BENCH_PACKAGES += time google-perftools libdevel-nytprof-perl
BENCH_INPUTS   += $(BUILD)/bench/replay
