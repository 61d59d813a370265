# Compiler flags and the helpers that the other make files share.

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wformat=2 -Wno-format-nonliteral
ifdef WERROR
WARNINGS += -Werror
endif
ifdef SANITIZE
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

INCLUDES = -I. -Iinclude -I$(BUILD)/generated
DEFINES  = -D_GNU_SOURCE -DMICROSHOT_VERSION='"$(VERSION)"'
COMPILE  = $(CC) -std=gnu11 $(INCLUDES) $(DEFINES) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(SANITIZERS) \
           $(OBJECT_FLAGS) -MMD -MP
LINK     = $(CC) $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed

# $(call freestanding,COMPILER): flags that leave only the compiler's own headers in reach.
freestanding = -ffreestanding -fno-stack-protector -nostdinc \
               -isystem $(shell $(1) -print-file-name=include)

# $(call sources,FOLDERS) and $(call objects,SOURCES)
sources = $(sort $(shell find $(1) -name '*.c' -not -path '*/node_modules/*' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# What every Criterion program is linked with, and the program by which scripts ask the machine.
TEST_SUPPORT   := $(wildcard tests/support/*.c)
CRITERION_LIBS := -lcriterion -Wl,--wrap=exit
MACHINE_OFFERS := $(BUILD)/tests/machine_offers

# $(call install-packages,PACKAGES): installs those that are missing, and says so.
install-packages = scripts/install-packages.sh $(1)

# Runs make again, on every core: what the build detects may have changed with an install. REMAKE
# begins a line of a recipe, and SUBMAKE goes within one.
SUBMAKE = $(MAKE) $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))
REMAKE  = +$(SUBMAKE)

# V=1 shows whole commands.
ifdef V
say = @mkdir -p $(@D)
Q :=
else
say = @mkdir -p $(@D); printf '  %-5s %s\n' $(1) $@
Q := @
endif
