# The signal route and libmicroshot.

LIBRARY_SONAME := libmicroshot.so.0
LIBRARY_FILES  := $(addprefix $(BUILD)/,$(LIBRARY_SONAME) libmicroshot.so libmicroshot.a)
PRODUCTS       += $(LIBRARY_FILES)
TEST_PACKAGES  += g++ musl-tools valgrind libclang-rt-dev
BENCH_PACKAGES += libgoogle-perftools-dev sqlite3 python3 perl g++ time
BENCH_INPUTS   += $(BUILD)/bench/signal_kills

NOT_IN_COMMAND += sampler/library/% $(addprefix kernel-shim/linux/signal/,\
                    actions.c altstack.c masks.c machine_%)
OTHER_MACHINES := $(filter-out %_$(ARCH).c,$(wildcard kernel-shim/linux/signal/machine_*.c))
NOT_TIDIED     += $(OTHER_MACHINES)

LIBRARY_DEFINES := -DLIBRARY_SONAME='"$(LIBRARY_SONAME)"' -DLIBRARY_MULTIARCH='"$(ARCH)-linux-gnu"'
$(BUILD)/obj/sampler/signal/record/preload.o: OBJECT_FLAGS += $(LIBRARY_DEFINES)
$(BUILD)/tidy/sampler/signal/record/preload.c.ok: TIDY_FLAGS += $(LIBRARY_DEFINES)

# The library's own files, and the parts from which the linker takes what they need.
LIBRARY_SOURCES := $(call sources,sampler/library)
LIBRARY_PARTS   := $(filter-out sampler/signal/record/% %/unwinder.c %/live/cgroups.c %/live/finder.c $(OTHER_MACHINES),\
                     $(call sources,base unwind/freestanding formats/elf formats/jit \
                       $(addprefix formats/ring/,freestanding codec write) \
                       kernel-shim/linux/signal $(addprefix sampler/,assembler live signal))) \
                   $(EVENT_PARSER_SOURCES) unwind/hosted/file.c unwind/hosted/go.c \
                   unwind/hosted/go_landmarks.c formats/ring/read/scan.c formats/ring/read/waits.c
library_objects  = $(patsubst %.c,$(BUILD)/obj/pic/%.o,$(1))

# It goes into other people's programs, so it is never built with sanitizers; and always optimised,
# so that a new thread's routine and libc's dlopen are reached by a jump that leaves no frame of ours.
$(BUILD)/obj/pic/%.o: SANITIZERS :=
$(BUILD)/obj/pic/%.o: %.c | $(BUILD)/requirements-met
	$(call say,CC)
	$(Q)$(COMPILE) -O2 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -fno-lto \
		-fno-plt -foptimize-sibling-calls -c $< -o $@

$(BUILD)/obj/pic/parts.a: $(call library_objects,$(LIBRARY_PARTS))
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

# zstd and libdeflate are linked in and hidden, so that they never replace the program's own.
# Symbols are bound at once, since binding one in a signal handler would take the loader's lock.
LIBRARY_INSIDE ?= -l:libzstd.a -l:libdeflate.a
LIBRARY_LINKED  = $(filter-out %.map,$^) $(LIBRARY_INSIDE) \
                  $(patsubst %,-Xlinker --wrap=%,malloc calloc realloc reallocarray free qsort)
$(BUILD)/$(LIBRARY_SONAME): $(call library_objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/pic/parts.a \
                            sampler/library/exports.map
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIBRARY_SONAME),--gc-sections,--build-id \
		-Wl,-z,now,-z,nodelete,-z,defs,--version-script=$(filter %.map,$^) \
		$(LIBRARY_LINKED) -pthread -o $@

$(BUILD)/libmicroshot.so: $(BUILD)/$(LIBRARY_SONAME)
	$(Q)ln -sf $(<F) $@

# One object, in which all but the exported names are local and cannot clash with the program's.
ONLY_SHARED := %/environment.c $(addprefix %/interpose/,asan.c dlopen.c exec.c spawn.c waits.c)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
$(BUILD)/libmicroshot.a: $(call library_objects,$(filter-out $(ONLY_SHARED),$(LIBRARY_SOURCES))) \
                         $(BUILD)/obj/pic/parts.a sampler/library/exports.map
	$(call say,AR)
	$(Q)$(CC) -r -nostdlib -Wl,--force-group-allocation $(LIBRARY_LINKED) \
		-o $(BUILD)/obj/pic/microshot.o
	$(Q)$(OBJCOPY) $$(sed -n 's/^    \(.*\);$$/-G \1/; T; s/;/ -G/g; /\*/!p' $(filter %.map,$^)) \
		$(BUILD)/obj/pic/microshot.o
	$(Q)rm -f $@ && $(AR) qcs $@ $(BUILD)/obj/pic/microshot.o

# The workloads of tests and benchmarks. They are never sanitized, and have no frame pointers.
SIGNAL_PROGRAMS := tests/sampler/signal/programs
SIGNAL_WORKLOADS := $(addprefix $(BUILD)/workloads/signal_,\
                      habits lives shares crashes waits limits launches torture api without_perf plugin_one.so plugin_two.so)
TEST_INPUTS  += $(SIGNAL_WORKLOADS)
BENCH_INPUTS += $(SIGNAL_WORKLOADS) $(BUILD)/workloads/signal_stopwatch
SIGNAL_WORKLOAD_FLAGS := -O2 -g -fomit-frame-pointer -D_GNU_SOURCE -I. -Iinclude -pthread -Wl,-z,now

$(BUILD)/workloads/signal_%: $(SIGNAL_PROGRAMS)/signal_%.c $(SIGNAL_PROGRAMS)/work.h
	$(call say,CC)
	$(Q)$(CC) $(SIGNAL_WORKLOAD_FLAGS) $< $(WORKLOAD_LIBS) -o $@

$(BUILD)/workloads/signal_api: $(BUILD)/libmicroshot.so
$(BUILD)/workloads/signal_api: WORKLOAD_LIBS := -L$(BUILD) -lmicroshot -Wl,-rpath,'$$ORIGIN/..'

$(BUILD)/workloads/signal_without_perf: tests/cli/programs/without_perf.c
	$(call say,CC)
	$(Q)$(CC) $< -o $@

$(BUILD)/workloads/signal_%: $(SIGNAL_PROGRAMS)/signal_%.cc $(SIGNAL_PROGRAMS)/work.h
	$(call say,CXX)
	$(Q)$(CXX) -std=c++17 $(SIGNAL_WORKLOAD_FLAGS) -O1 $< -o $@

$(BUILD)/workloads/signal_plugin_%.so: $(SIGNAL_PROGRAMS)/signal_plugin.c $(SIGNAL_PROGRAMS)/work.h
	$(call say,CC)
	$(Q)$(CC) $(SIGNAL_WORKLOAD_FLAGS) -shared -fPIC -DPLUGIN_WORK=work_of_$* $< -o $@

guest-programs: $(addprefix $(BUILD)/guest/bin/signal_,habits lives crashes)
$(BUILD)/guest/bin/signal_%: $(SIGNAL_PROGRAMS)/signal_%.c $(SIGNAL_PROGRAMS)/work.h
	$(call say,CC)
	$(Q)$(CC) $(SIGNAL_WORKLOAD_FLAGS) $< $(LDFLAGS) -o $@

TEST_INPUTS += $(BUILD)/workloads/elusive
$(BUILD)/workloads/elusive: tests/sampler/programs/elusive.c $(SIGNAL_PROGRAMS)/work.h
	$(call say,CC)
	$(Q)$(CC) $(SIGNAL_WORKLOAD_FLAGS) $< -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/plugins' -o $@

HEAVY_SUITES += test-cpython
.PHONY: test-cpython
test-cpython: ## Check that CPython's own tests end the same, alone and on the signal route
	@$(call install-packages,$(ALL_BUILD_PACKAGES) jq python3)
	@$(call install-packages,$$(/usr/bin/python3 -V | sed -E "s|.* (3.[0-9]+).*|libpython\1-testsuite|"))
	@$(REMAKE) all $(BUILD)/workloads/signal_without_perf
	@tests/cpython/run.sh $(BUILD)
