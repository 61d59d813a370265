# The command line.

REQUIRED      += gcc:$(firstword $(CC)) libc6-dev:stdio.h libjansson-dev:jansson.h libcurl4-openssl-dev:curl/curl.h
LIBS          += -ljansson -lm -pthread
TEST_PACKAGES += libcriterion-dev jq python3 linux-perf libdevel-nytprof-perl

COMMANDS  := $(basename $(notdir $(sort $(wildcard cli/commands/*.c))))
GENERATED += $(BUILD)/generated/commands.def

# A command is a file cli/commands/NAME.c that defines NAME_command.
$(BUILD)/generated/commands.def: cli/commands
	$(call say,GEN)
	$(Q)printf 'COMMAND(%s)\n' $(COMMANDS) >$@

# A sanitizer's shadow memory would add faults and misses to the workloads' known answers.
$(BUILD)/obj/cli/doctor/workload.o: SANITIZERS :=
