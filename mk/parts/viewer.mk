# Flame graphs. Their scripts and styles are compiled into the command, with no need of Node.js.

TEST_PACKAGES  += libxml2-utils
BENCH_PACKAGES += chromium fonts-dejavu-core libdevel-nytprof-perl

EMBEDDED    := $(BUILD)/generated/viewer
PAGE_SCRIPT := $(filter-out %/main.js,$(sort $(shell find viewer/html/app -name '*.js'))) \
               viewer/html/app/main.js

$(EMBEDDED)/page.inc: viewer/html/page.html
$(EMBEDDED)/page-style.inc: viewer/html/style.css
$(EMBEDDED)/page-script.inc: $(PAGE_SCRIPT)
$(EMBEDDED)/svg-style.inc: viewer/svg/style.css
$(EMBEDDED)/svg-script.inc: $(patsubst %,viewer/html/app/model/%.js,expression automaton pattern) \
                            viewer/svg/interact.js
GENERATED += $(patsubst %,$(EMBEDDED)/%.inc,page page-style page-script svg-style svg-script)

$(EMBEDDED)/%.inc: scripts/embed-text.sh
	$(call say,EMBED)
	$(Q)scripts/embed-text.sh $(filter-out $<,$^) >$@

# Only the checks need Node.js. Other builds of it than Debian's bring their own npm.
BROWSER_TESTS := tests/viewer/browser
NODE_TOOLS    := $(BROWSER_TESTS)/node_modules/.bin
NODE_PACKAGES  = $(if $(shell command -v npm),,nodejs npm)
NODE_STAMP    := $(BROWSER_TESTS)/node_modules/.package-lock.json
WEB_SOURCES   := 'viewer/**/*.js' '$(BROWSER_TESTS)/*.js'
PRETTIER      := $(NODE_TOOLS)/prettier --log-level warn --tab-width 4 --print-width 100 \
                 $(WEB_SOURCES) 'viewer/**/*.css'

$(NODE_STAMP): $(BROWSER_TESTS)/package-lock.json
	@$(call install-packages,ca-certificates $(NODE_PACKAGES))
	@echo "Installing the viewer's checking tools with npm" >&2
	@cd $(BROWSER_TESTS) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

LINT_TARGETS += lint-viewer

.PHONY: lint-viewer format-viewer
lint-viewer: $(NODE_STAMP)
	@$(PRETTIER) --check
	@$(NODE_TOOLS)/eslint --config $(BROWSER_TESTS)/eslint.config.js $(WEB_SOURCES)
	@$(NODE_TOOLS)/tsc --project $(BROWSER_TESTS)

format-viewer: $(NODE_STAMP) ## Rewrite the viewer's JavaScript and CSS in the project's format
	@$(PRETTIER) --write

# The recording that the viewers' tests read names this program by the build ID that it is given.
SCENE        := $(BUILD)/tests/scene
TEST_INPUTS  += $(SCENE)
BENCH_INPUTS += $(BUILD)/bench/many_stacks $(NODE_STAMP)

$(BUILD)/obj/tests/viewer/programs/scene.o: OBJECT_FLAGS += -g -O0 -fPIE
$(SCENE): $(BUILD)/obj/tests/viewer/programs/scene.o $(BUILD)/libparts.a
	$(call say,LINK)
	$(Q)$(LINK) -pie -Wl,--build-id=0x5ce9e5ce9e5ce9e5 $^ $(LIBS) -o $@

HEAVY_SUITES += test-browser

.PHONY: test-browser
test-browser: $(NODE_STAMP) ## Test the viewers in Chromium and Firefox, and exports in speedscope and pprof
	@$(call install-packages,$(ALL_BUILD_PACKAGES) chromium firefox-esr fonts-dejavu-core g++ \
		golang-go)
	@$(REMAKE) $(BUILD)/microshot $(SCENE) $(SERVER_RING)
	@BUILD=$(abspath $(BUILD)) node $(BROWSER_TESTS)/run.js $(filter-out *,$(FILTER))
