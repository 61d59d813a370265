# Fuzzing, and the long runs.

FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ         ?= $(FUZZ_TARGETS)
FUZZ_BUILD   := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
SOAK_SECONDS ?= 600

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/targets/%.o $(PARTS)
	$(call say,LINK)
	$(Q)$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

.PHONY: fuzzers fuzz test-fuzz soak
fuzzers:
	@$(call install-packages,$(ALL_BUILD_PACKAGES) clang libclang-rt-dev xxd python3 zstd)
	@$(REMAKE) $(addprefix $(FUZZ_BUILD)/fuzzers/,$(FUZZ)) BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=1 \
		CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link'

fuzz: fuzzers ## Fuzz each parser for FUZZ_SECONDS (600); FUZZ=ring picks one
	@$(REMAKE) all
	@tests/fuzz/run.sh $(BUILD) -max_total_time=$(FUZZ_SECONDS) $(FUZZ)

HEAVY_SUITES += test-fuzz
test-fuzz: fuzzers ## Fuzz each parser briefly, from a fixed seed
	@$(REMAKE) all
	@tests/fuzz/run.sh $(BUILD) '-seed=1 -runs=3000' $(FUZZ)

soak: ## Record redis-server and a parallel build for SOAK_SECONDS (600), and check the books
	@$(call install-packages,$(ALL_BUILD_PACKAGES) jq redis-server redis-tools)
	@$(REMAKE) all
	@BUILD=$(abspath $(BUILD)) tests/stress/soak.sh $(SOAK_SECONDS)
