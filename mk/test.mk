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
	$(Q)$$(LINK) $$^ $$(LIBS) $$(TEST_LIBS) -lcriterion -o $$@
endef
$(foreach s,$(SUITES),$(eval $(call suite,$(s))))

SUITE  ?= $(SUITES)
FILTER ?= *

.PHONY: test test-sanitize test-programs check
test: ## Install what is missing, build, and run the tests
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES))
	@$(REMAKE) check

test-programs: $(BUILD)/microshot $(PRODUCTS) $(TEST_INPUTS) $(addprefix $(BUILD)/tests/,$(SUITE))

check: test-programs ## Run tests without installing: SUITE=formats FILTER='ring/*' picks some
	@scripts/run-tests.sh '$(FILTER)' $(addprefix $(BUILD)/tests/,$(SUITE))

test-sanitize: ## Run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES))
	@$(REMAKE) check BUILD=$(BUILD)/sanitize SANITIZE=1 CFLAGS='-O1 -g'

.PHONY: test-heavy
test-heavy: ## Run every suite that needs an emulator, a browser or another toolchain
	@for suite in $(HEAVY_SUITES); do $(MAKE) $$suite || exit; done
