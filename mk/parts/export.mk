# Profiles in the formats of other viewers.

REQUIRED += zlib1g-dev:zlib.h
LIBS     += -lz
