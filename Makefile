# Builds microshot. `make help` lists the targets; ARCHITECTURE.md explains the layout.
#
# Each file in mk/parts/ describes one part of the product by adding to the lists below.

VERSION := 0.2.0
BUILD   ?= build
CFLAGS  ?= -O2 -g
ARCH    := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules --no-print-directory

FOLDERS := base unwind formats kernel-shim sampler symbolizer viewer cli

REQUIRED       := # PACKAGE:HEADER or PACKAGE:PROGRAM: what the build cannot do without
BUILD_PACKAGES := # Debian packages for optional features
TEST_PACKAGES  := # what `make test` needs besides
BENCH_PACKAGES := # what `make bench` needs besides
LIBS           := # libraries of the command
NOT_IN_COMMAND := # patterns of sources that the command leaves out
GENERATED      := # headers that must exist before anything is compiled
PRODUCTS       := # what `make` builds besides the command
TEST_INPUTS    := # what must be built before the tests run
BENCH_INPUTS   := # what must be built before the benchmarks run
HEAVY_SUITES   := # targets that CI runs after `make test`
NOT_TIDIED     := # patterns of sources that the host's flags cannot parse
LINT_TARGETS   := # checks that `make lint` runs besides its own

include mk/flags.mk
include $(sort $(wildcard mk/parts/*.mk))
include mk/command.mk mk/test.mk mk/lint.mk mk/bench.mk mk/package.mk mk/stress.mk

.PHONY: all clean help
all: $(BUILD)/microshot $(PRODUCTS) ## Build the command and the library; installs nothing

clean: ## Remove everything that was built
	rm -rf $(BUILD)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z][a-z0-9-]*:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' \
		$(filter-out %.d,$(MAKEFILE_LIST)) | sort

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
