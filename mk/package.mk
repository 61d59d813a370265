# Installing, and the three packages. packaging/install.sh lists what they hold.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DIST   := $(BUILD)/dist

PACKAGING = VERSION=$(VERSION) BUILD='$(BUILD)' ARCH=$(ARCH)
INSTALLER = $(PACKAGING) DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' packaging/install.sh

.PHONY: install uninstall dist deb portable test-install test-fresh
install: all $(BUILD)/microshot.1 ## Install under PREFIX (/usr/local), staged in DESTDIR if set
	@$(INSTALLER) install

uninstall: ## Remove what install put there; give the same PREFIX and DESTDIR
	@$(INSTALLER) uninstall

$(BUILD)/microshot.1: packaging/manual.sh packaging/manual-end.roff $(BUILD)/microshot
	$(call say,GEN)
	$(Q)packaging/manual.sh $(BUILD)/microshot >$@

dist: ## Pack the source of the last commit into build/dist
	@mkdir -p $(DIST)
	git archive --prefix=microshot-$(VERSION)/ -o $(DIST)/microshot-$(VERSION).tar.gz HEAD

deb: ## Build a Debian package in build/dist
	@$(call install-packages,$(ALL_BUILD_PACKAGES) dpkg-dev)
	@$(REMAKE) all $(BUILD)/microshot.1
	@$(PACKAGING) packaging/deb.sh

portable: ## Build a tarball in build/dist that runs wherever it is unpacked
	@$(call install-packages,$(ALL_BUILD_PACKAGES) libelf-dev)
	@$(REMAKE) all $(BUILD)/microshot.1 $(BUILD)/portable/microshot $(BUILD)/portable/microshot-glibc
	@$(PACKAGING) packaging/portable.sh

# An archive does not name the libraries that it needs, as a shared library does.
SYSTEM_LIBS  := -lm -ldl -pthread
ARCHIVE_LIBS  = -Wl,--start-group $(filter-out $(SYSTEM_LIBS),$(LIBS)) -lelf -Wl,--end-group

# With glibc inside, it cannot safely load another's libraries, so dlopen is made to fail.
$(BUILD)/portable/microshot: $(call objects,cli/main.c packaging/no_dlopen.c) $(PARTS)
	$(call say,LINK)
	$(Q)$(LINK) -s -static -Wl,--wrap=dlopen,--wrap=getpwnam $^ $(ARCHIVE_LIBS) $(SYSTEM_LIBS) -o $@

$(BUILD)/portable/microshot-glibc: $(BUILD)/obj/cli/main.o $(PARTS)
	$(call say,LINK)
	$(Q)$(LINK) -s -no-pie $^ -Wl,-Bstatic $(ARCHIVE_LIBS) -Wl,-Bdynamic $(SYSTEM_LIBS) -o $@

HEAVY_SUITES += test-install
test-install: ## Install each way, remove the source, then record and draw on every route
	@$(call install-packages,$(ALL_BUILD_PACKAGES) $(TEST_PACKAGES) pkgconf man-db zsh bash-completion systemd)
	@$(REMAKE) deb
	@$(REMAKE) portable
	@$(REMAKE) $(MACHINE_OFFERS)
	@$(PACKAGING) tests/install/run.sh

test-fresh: ## As root: try the README's two commands and the package in a new Debian 12
	@$(call install-packages,debootstrap)
	@$(REMAKE) deb
	@$(PACKAGING) tests/install/fresh.sh
