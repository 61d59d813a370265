# Linux events: their names, their encodings, and counting them.

REQUIRED      += libpfm4-dev:perfmon/pfmlib.h
LIBS          += -lpfm
TEST_PACKAGES += linux-perf

# What parses and opens an event, without libpfm4. It needs base/ besides.
EVENT_PARSER_SOURCES := $(filter-out %/vendor_libpfm.c %/counters.c,\
                          $(call sources,kernel-shim/linux/events))
