# The unwinder.

REQUIRED += libunwind-dev:libunwind.h zlib1g-dev:zlib.h
LIBS     += -lunwind-generic -lunwind -lz
