# The BPF route. It is left out, with a notice, if clang or libbpf is missing or BPF=0 is given.

BPF_CC         ?= clang
BUILD_PACKAGES += clang libbpf-dev
TEST_PACKAGES  += bpftool
NOT_IN_COMMAND += kernel-shim/linux/bpf/program/%

ifndef BPF
BPF := $(shell $(BPF_CC) -print-targets 2>/dev/null | grep -qw bpf && \
         printf '\043include <bpf/libbpf.h>\n\043if LIBBPF_MAJOR_VERSION < 1\n\043error\n\043endif\n' | \
         $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 && echo 1)
endif

# With -target bpf, clang forgets where the system keeps <asm/types.h>, so it is given the folders
# that it searches for this machine. The same headers serve every architecture.
BPF_SYSTEM_INCLUDES = $(shell $(BPF_CC) -v -E -x c /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$$|\1|p')
BPF_FLAGS = -target bpf -ffreestanding -DWALK_ON_$(ARCH) \
            $(addprefix -idirafter ,$(BPF_SYSTEM_INCLUDES))
BPF_OBJECT := $(BUILD)/obj/kernel-shim/linux/bpf/program/walk.bpf.o
$(BUILD)/tidy/kernel-shim/linux/bpf/program/%: TIDY_FLAGS = $(BPF_FLAGS)

# -g makes the type information that libbpf and the kernel need.
$(BPF_OBJECT): kernel-shim/linux/bpf/program/walk.bpf.c
	$(call say,BPF)
	$(Q)$(BPF_CC) $(BPF_FLAGS) -mcpu=v3 -std=gnu11 -O2 -g -fdebug-compilation-dir=. -I. $(WARNINGS) \
		-MMD -MP -c $< -o $@

$(BUILD)/generated/walk.bpf.inc: $(BPF_OBJECT)
	$(call say,GEN)
	$(Q)od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g' >$@

$(BUILD)/obj/kernel-shim/linux/bpf/walker_libbpf.o \
$(BUILD)/tidy/kernel-shim/linux/bpf/walker_libbpf.c.ok: $(BUILD)/generated/walk.bpf.inc

ifeq ($(BPF),1)
LIBS           += -lbpf
NOT_IN_COMMAND += kernel-shim/linux/bpf/walker_absent.c
else
NOT_IN_COMMAND += kernel-shim/linux/bpf/walker_libbpf.c
endif

# A prerequisite of an object that both builds have, so that a change of mind relinks.
$(BUILD)/obj/sampler/bpf/route.o: $(BUILD)/bpf-is-$(if $(filter 1,$(BPF)),in,out)
$(BUILD)/bpf-is-in $(BUILD)/bpf-is-out:
	@mkdir -p $(@D) && rm -f $(BUILD)/bpf-is-* && touch $@
	@[ '$(BPF)' = 1 ] || echo 'Building without the BPF route, which needs clang and libbpf-dev.' >&2
