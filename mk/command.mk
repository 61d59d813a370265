# The microshot command, and the archive of its parts that tests and benchmarks link.

SOURCES := $(filter-out $(NOT_IN_COMMAND),$(call sources,$(FOLDERS)))
PARTS   := $(BUILD)/libparts.a

# Code in a folder named freestanding runs in interrupts, signal handlers or firmware.
FREESTANDING_SOURCES := $(foreach s,$(SOURCES),$(if $(findstring /freestanding/,$(s)),$(s)))
FREESTANDING_FLAGS   := $(call freestanding,$(CC))
$(call objects,$(FREESTANDING_SOURCES)): OBJECT_FLAGS += $(FREESTANDING_FLAGS)

$(BUILD)/requirements-met: $(wildcard mk/parts/*.mk)
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' scripts/check-requirements.sh $(REQUIRED)
	@mkdir -p $(@D) && touch $@

$(GENERATED): | $(BUILD)/requirements-met

$(BUILD)/obj/%.o: %.c | $(BUILD)/requirements-met $(GENERATED)
	$(call say,CC)
	$(Q)$(COMPILE) -c $< -o $@

$(PARTS): $(call objects,$(filter-out cli/main.c,$(SOURCES)))
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/microshot: $(BUILD)/obj/cli/main.o $(PARTS)
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIBS) -o $@
