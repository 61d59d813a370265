# Criterion tests: tests/FOLDER/**/*.c becomes the program $(BUILD)/tests/FOLDER. Files under a
# folder named programs are workloads that tests compile or run, and are no part of it.

TEST_SOURCES := $(foreach s,$(call sources,$(addprefix tests/,$(FOLDERS))),\
                  $(if $(findstring /programs/,$(s)),,$(s)))
SUITES       := $(foreach f,$(FOLDERS),$(if $(filter tests/$(f)/%,$(TEST_SOURCES)),$(f)))
TEST_DEFINES  = -DTEST_SOURCE_DIR='"$(CURDIR)"' -DTEST_BUILD_DIR='"$(abspath $(BUILD))"'
ALL_BUILD_PACKAGES = $(foreach r,$(REQUIRED),$(firstword $(subst :, ,$(r)))) $(BUILD_PACKAGES)

# Criterion's macros are slow to optimise, and nothing in a test is timed.
$(BUILD)/obj/tests/%.o: OBJECT_FLAGS += $(TEST_DEFINES)
$(call objects,$(TEST_SOURCES) $(TEST_SUPPORT)): OBJECT_FLAGS += -O0 -Wno-error -Wno-shadow

define suite
$(BUILD)/tests/$(1): $(call objects,$(filter tests/$(1)/%,$(TEST_SOURCES)) $(TEST_SUPPORT)) $(PARTS)
	$$(call say,LINK)
	$(Q)$$(LINK) $$^ $$(LIBS) $$(TEST_LIBS) $$(CRITERION_LIBS) -o $$@
endef
$(foreach s,$(SUITES),$(eval $(call suite,$(s))))

$(MACHINE_OFFERS): $(call objects,tests/support/programs/machine_offers.c tests/support/machine.c)
	$(call say,LINK)
	$(Q)$(LINK) $^ -o $@

SUITE  ?= $(SUITES)
FILTER ?= *

.PHONY: test sanitized-programs test-sanitize test-programs check
test: ## Install what is missing, build, and run the tests
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES))
	@$(REMAKE) check

test-programs: $(BUILD)/microshot $(PRODUCTS) $(TEST_INPUTS) $(addprefix $(BUILD)/tests/,$(SUITE))

check: test-programs ## Run tests without installing: SUITE=formats FILTER='ring/*' picks some
	@scripts/run-tests.sh '$(FILTER)' $(addprefix $(BUILD)/tests/,$(SUITE))

SANITIZED := BUILD=$(BUILD)/sanitize SANITIZE=1 CFLAGS='-O1 -g1'

sanitized-programs:
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES))
	@$(REMAKE) test-programs $(SANITIZED)

test-sanitize: sanitized-programs ## Run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	@$(REMAKE) check $(SANITIZED)

HEAVY_SUITES += test-harness test-build

$(BUILD)/obj/tests/harness/%.o: OBJECT_FLAGS += -O0 -Wno-error -Wno-shadow
$(BUILD)/tests/faulty: $(call objects,tests/harness/programs/faulty.c $(TEST_SUPPORT)) $(PARTS)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS) $(CRITERION_LIBS) -o $@

.PHONY: test-harness test-broken-command test-build
test-harness: ## Check that a test which crashes, hangs, exits or is wrongly skipped fails the run
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES))
	@$(REMAKE) $(BUILD)/tests/faulty
	@tests/harness/run.sh $(BUILD)/tests/faulty

test-broken-command: ## Check that every test that runs microshot fails if microshot is broken
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES))
	@$(REMAKE) test-programs
	@tests/harness/broken-command.sh $(BUILD) $(addprefix $(BUILD)/tests/,$(SUITE))

# clang's warnings do not depend on optimisation, and the BPF program is always optimised.
test-build: ## Build with the newest clang that apt offers, and with Fedora's layout of headers
	+@clang=$$(scripts/newest-clang.sh) && $(call install-packages,$(ALL_BUILD_PACKAGES) $$clang) && \
		$(SUBMAKE) $(MACHINE_OFFERS) && \
		$(SUBMAKE) all BUILD=$(BUILD)/$$clang CC=$$clang BPF_CC=$$clang BPF=1 CFLAGS=-O0 WERROR=1 && \
		BUILD=$(abspath $(BUILD)) tests/build/run.sh $(BUILD)/$$clang

.PHONY: test-heavy
test-heavy: ## Run every suite that needs an emulator, a browser or another toolchain
	@for suite in $(filter-out $(EXCEPT),$(HEAVY_SUITES)); do $(MAKE) $$suite || exit; done
