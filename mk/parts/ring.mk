# The recording format.

REQUIRED      += libzstd-dev:zstd.h
LIBS          += -lzstd
TEST_PACKAGES += zstd
