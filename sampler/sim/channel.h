/* What simulated processes share with the recorder: the signal route's channel, with its queue, and
 * beside it what to simulate and what was counted. */
#ifndef SAMPLER_SIM_CHANNEL_H
#define SAMPLER_SIM_CHANNEL_H

#include "kernel-shim/sim/freestanding/model.h"
#include "sampler/signal/channel.h"

/* The tool's options, which Valgrind hands on at each exec. */
#define SIM_CHANNEL_OPTION "--channel="
#define SIM_SEED_OPTION    "--seed="
#define SIM_ARGV0_OPTION   "--argv0="

#define SIM_TROUBLE_PATH_BYTES 256
#define SIM_TROUBLE_CODE_BYTES 8

enum sim_trouble_kind {
    SIM_LACKS_AVX512,
    SIM_LACKS_INSTRUCTION,
    SIM_RAN_NATIVELY, /* a program that Valgrind cannot load, or that could not reach the channel */
    SIM_TROUBLE_KINDS,
};

/* How often it happened, and where it first did. */
struct sim_trouble {
    uint64_t count;
    char path[SIM_TROUBLE_PATH_BYTES];
    uint64_t address; /* the ELF's own, of an instruction */
    uint8_t code[SIM_TROUBLE_CODE_BYTES];
};

struct sim_channel {
    struct channel channel;
    struct sim_plan plan;
    uint64_t earlier_runs;       /* of this recording; each is sampled at other places */
    uint64_t counts[SIM_EVENTS]; /* of all processes, in the order of the plan's events */
    bool has_started;            /* the tool has loaded the command */
    struct sim_trouble troubles[SIM_TROUBLE_KINDS];
};

#endif
