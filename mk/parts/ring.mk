# The recording format.

REQUIRED      += libzstd-dev:zstd.h
LIBS          += -lzstd
TEST_PACKAGES += zstd

BENCH_PACKAGES += time google-perftools libdevel-nytprof-perl
BENCH_INPUTS   += $(BUILD)/bench/replay

# Writes long recordings of a made-up server.
SERVER_RING  := $(BUILD)/tests/server_ring
TEST_INPUTS  += $(SERVER_RING)
BENCH_INPUTS += $(SERVER_RING)

$(SERVER_RING): $(BUILD)/obj/tests/cli/programs/server_ring.o $(BUILD)/libparts.a
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS) -o $@
