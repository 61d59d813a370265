/* The host's deep loop, for the guest. */
#include "tests/sampler/bpf/programs/deep_loop.c" /* NOLINT(bugprone-suspicious-include) */
