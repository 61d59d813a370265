# The simulated PMU: a tool for Valgrind's core, which is a program of its own. It is left out, with
# a notice, if Valgrind's libraries are missing, if the machine is no x86-64, or if SIM=0 is given.

PKG_CONFIG     ?= pkg-config
BUILD_PACKAGES += valgrind pkgconf
BENCH_PACKAGES += sqlite3 python3 g++ time

SIM_TOOL    := $(BUILD)/microshot-sim
SIM_FOLDERS := kernel-shim/sim/valgrind sampler/sim/tool
NOT_IN_COMMAND += $(addsuffix /%,$(SIM_FOLDERS))

valgrind-variable = $(shell $(PKG_CONFIG) --variable=$(1) valgrind 2>/dev/null)
VALGRIND_FOLDER  := $(call valgrind-variable,libdir)/valgrind
VALGRIND_LIBS    := $(foreach l,coregrind vex,$(VALGRIND_FOLDER)/lib$(l)-amd64-linux.a) \
                    $(wildcard $(VALGRIND_FOLDER)/libgcc-sup-amd64-linux.a)

# sampler/sim/tool/startup.c replaces the first three, and uses the others. All but the first are
# private to the core, so a version of it may lack one.
VALGRIND_WRAPPED := getenv di_notify_mmap should_we_trace_this_child
VALGRIND_NEEDED  := $(VALGRIND_WRAPPED) am_mmap_anon_float_client check_executable client_auxv

ifndef SIM
SIM := $(shell [ '$(ARCH)' = x86_64 ] && \
         [ "$$(nm -g --defined-only $(firstword $(VALGRIND_LIBS)) 2>/dev/null | \
               grep -cw $(addprefix -e vgPlain_,$(VALGRIND_NEEDED)))" = $(words $(VALGRIND_NEEDED)) ] && echo 1)
endif

SIM_FLAGS   := -isystem $(call valgrind-variable,includedir) -DVGA_amd64=1 -DVGO_linux=1 \
               -DVGP_amd64_linux=1 -DVGPV_amd64_linux_vanilla=1
SIM_SOURCES := $(call sources,$(SIM_FOLDERS) kernel-shim/sim/freestanding kernel-shim/freestanding/core \
                 unwind/freestanding formats/elf/freestanding sampler/signal/freestanding) \
               $(addprefix base/,alloc.c buffer.c text.c vec.c) formats/elf/compression.c \
               formats/elf/go_table.c unwind/hosted/file.c unwind/hosted/go.c \
               unwind/hosted/go_landmarks.c sampler/signal/request.c

$(foreach f,$(SIM_FOLDERS),$(BUILD)/tidy/$(f)/%): TIDY_FLAGS = $(SIM_FLAGS)

# It has no libc and no thread-local storage, which sanitizers and stack protectors need; and it is
# always optimised. Valgrind's callbacks have many parameters that we do not use.
$(BUILD)/obj/sim/%.o: SANITIZERS :=
$(BUILD)/obj/sim/%.o: %.c | $(BUILD)/requirements-met
	$(call say,CC)
	$(Q)$(COMPILE) $(SIM_FLAGS) -O2 -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE -fno-pie \
		-fno-lto -fno-strict-aliasing -ffunction-sections -Wno-unused-parameter -c $< -o $@

# Only the functions that it reaches are kept, so sampler/sim/tool/libc.c supplies only what those call.
$(SIM_TOOL): $(patsubst %.c,$(BUILD)/obj/sim/%.o,$(SIM_SOURCES)) $(VALGRIND_LIBS)
	$(call say,LINK)
	$(Q)$(CC) -static -no-pie -nostdlib -u _start -Wl,--gc-sections,--build-id=none,-z,noexecstack \
		-Wl,-Ttext-segment=$(call valgrind-variable,valt_load_address) \
		$(patsubst %,-Xlinker --wrap=vgPlain_%,$(VALGRIND_WRAPPED)) \
		-Wl,--wrap=elf_compressed_expand $^ -lgcc -o $@
	@rm -f $(BUILD)/sim-is-out

ifeq ($(SIM),1)
PRODUCTS += $(SIM_TOOL)
else
PRODUCTS   += $(BUILD)/sim-is-out
NOT_TIDIED += $(addsuffix /%,$(SIM_FOLDERS))
endif

$(BUILD)/sim-is-out:
	@mkdir -p $(@D) && rm -f $(SIM_TOOL) && touch $@
	@echo 'Building without the simulated PMU, which needs x86-64, valgrind and pkgconf.' >&2
