# Benchmarks: each tests/bench/NAME.sh measures one topic beside its peers.

BENCH ?= $(basename $(notdir $(sort $(wildcard tests/bench/*.sh))))

# release.sh builds a commit from the history, counts instructions, and reads exports with pprof.
BENCH_PACKAGES += git valgrind golang-go

# A benchmark's driver, tests/bench/drivers/NAME.c, may call any part of the product.
$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/drivers/%.o $(PARTS)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS) $(TEST_LIBS) -o $@
.PRECIOUS: $(BUILD)/obj/%.o

.PHONY: bench bench-programs
bench: ## Measure microshot beside its peers; BENCH=unwind picks one topic
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES) $(BENCH_PACKAGES))
	@$(REMAKE) bench-programs
	@failed=; for topic in $(BENCH); do \
		BUILD=$(abspath $(BUILD)) tests/bench/$$topic.sh || failed="$$failed $$topic"; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed" >&2; exit 1; }

bench-programs: all $(BENCH_INPUTS)
