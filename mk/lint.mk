# Formatting, static analysis and the rules of the house.

LINTED       := $(wildcard $(FOLDERS) include tests examples packaging)
FORMATTED    := $(shell find $(LINTED) -name node_modules -prune -o \
                  \( -name '*.[ch]' -o -name '*.cc' \) -print)
TIDIED       := $(filter-out $(NOT_TIDIED),$(filter %.c,$(FORMATTED)))
SHELL_SCRIPTS = .ci/run $(shell find scripts $(LINTED) -name node_modules -prune -o -name '*.sh' -print)

.PHONY: lint lint-all lint-format lint-tidy lint-shell lint-layers lint-skips format
lint: ## Run clang-format, clang-tidy, ShellCheck, ESLint, tsc and the folder rules
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES) clang-format clang-tidy shellcheck)
	@$(REMAKE) lint-all

lint-all: lint-format lint-tidy lint-shell lint-layers lint-skips $(LINT_TARGETS)

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(TIDIED))

# TIDY_FLAGS, set for one stamp, gives a cross-compiled file its target.
$(BUILD)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	$(call say,TIDY)
	$(Q)clang-tidy --quiet --header-filter='^\./[^b]|^\./base/|^include/' $< -- -std=gnu11 -w \
		$(INCLUDES) $(DEFINES) $(TEST_DEFINES) $(CPPFLAGS) $(TIDY_FLAGS) >$@.log 2>&1 \
		|| { cat $@.log; exit 1; }
	@mv $@.log $@

lint-shell:
	@shellcheck --external-sources $(SHELL_SCRIPTS)

lint-layers:
	@scripts/check-layers.sh

lint-skips:
	@! grep -nE 'cr_skip|criterion_skip' $(filter-out tests/support/require.c,$(FORMATTED)) || \
		{ echo 'A test is skipped only through tests/support/require.h.' >&2; exit 1; }

format: ## Rewrite the C sources in the project's format
	@clang-format -i $(FORMATTED)
