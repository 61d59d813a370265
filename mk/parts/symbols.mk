# ELF files and the symbolizer.

REQUIRED += libdeflate-dev:libdeflate.h
LIBS     += -ldeflate
