# Reports in the terminal.

REQUIRED      += libcapstone-dev:capstone/capstone.h
LIBS          += -lcapstone
TEST_PACKAGES += tmux
