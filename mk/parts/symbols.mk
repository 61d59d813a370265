# ELF files and the symbolizer.

# Debian 12 keeps libdwarf's headers in a folder named libdwarf, and later versions in one that
# pkg-config names. Set both variables to build with another copy.
LIBDWARF_CFLAGS ?= $(shell pkg-config --cflags libdwarf 2>/dev/null) -I/usr/include/libdwarf
LIBDWARF_LIBS   ?= -ldwarf
override CPPFLAGS += $(patsubst -I%,-isystem %,$(LIBDWARF_CFLAGS))

REQUIRED += libdeflate-dev:libdeflate.h libdwarf-dev:libdwarf.h liblzma-dev:lzma.h \
            libiberty-dev:libiberty/demangle.h
LIBS     += $(LIBDWARF_LIBS) -ldeflate -llzma -liberty

TEST_PACKAGES += g++ clang lld mold llvm dwz debuginfod curl xz-utils python3
