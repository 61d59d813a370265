/* One command on the simulated PMU, as `record` and `stat` both run it: the plan, the channel, and
 * the words that start the tool. */
#ifndef SAMPLER_SIM_SIMULATION_H
#define SAMPLER_SIM_SIMULATION_H

#include "base/notifier.h"
#include "kernel-shim/sim/events.h"
#include "sampler/route/route.h"
#include "sampler/sim/channel.h"

/* A zeroed one may be given to simulation_deinit(). */
struct simulation {
    struct sim_plan plan; /* our own copy, since the program can overwrite the channel's */
    struct sim_channel *shared;
    VEC(char *) words;
};

/* Finds each event of the list among the simulator's, in order. They are only counted until they
 * are given periods. `caches` is as --sim-cache has it, or NULL. */
struct error *simulation_plan(struct sim_plan *plan, const struct event_list *list,
                              const char *caches) MUST_USE;

/* The caches that the plan's counts depend on, as --sim-cache takes them. The caller frees it. */
char *simulation_describe(const struct sim_plan *plan);

/* Fails, with the way out, if this microshot has no simulator. */
struct error *simulation_check_tool(void) MUST_USE;

/* Adds the simulator to the ways out of the kernel's refusal, if it has all these events. */
struct error *simulation_suggest(struct error *refusal, const struct event_list *list);

/* `program` is the file that the command's first word names. Call this and simulation_deinit() on
 * one thread: simulated processes wait for room in the queue for as long as it lives. */
struct error *simulation_init(struct simulation *simulation, const struct sim_plan *plan,
                              char *const *command, const char *program) MUST_USE;
void simulation_deinit(struct simulation *simulation);

void simulation_prepare_child(const struct simulation *simulation, struct route_child *child);

/* Of the plan's event with that index, in all processes so far. */
uint64_t simulation_count(const struct simulation *simulation, size_t event);

/* How many programs ran outside the simulator. */
uint64_t simulation_missed_programs(const struct simulation *simulation);

/* Tells of what could not be simulated. */
void simulation_tell_troubles(const struct simulation *simulation, struct notifier *notifier);

#endif
