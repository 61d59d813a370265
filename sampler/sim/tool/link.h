/* The simulated process's end of the channel. Once the recorder has gone, or if it cannot be
 * reached, the program runs on and nothing is sent. */
#ifndef SAMPLER_SIM_TOOL_LINK_H
#define SAMPLER_SIM_TOOL_LINK_H

#include "sampler/sim/channel.h"

/* `address` is what channel_create() gave. */
void link_join(const char *address);

/* Never NULL after that. Without a recorder it is the process's own, and plans no event. */
extern struct sim_channel *link_channel;

/* False after a change of user or of IPC namespace, which a new program would then be cut off by.
 */
bool link_can_be_made_again(void);

/* False before a delay is over, too. */
bool link_is_recording(void);

/* To be called after that, and in the child of a fork, as the counters start from 0. */
void link_process_began(void);

/* To be called in a new thread, and when the running one has a new name. */
void link_thread_changed(void);

/* Sends a sample of the running thread, and waits for room if need be. `access` may be NULL. */
void link_send_sample(unsigned event, uint64_t weight, uint16_t flags,
                      const struct queue_access *access, const uint64_t *frames, size_t depth);

/* Adds what the counters have counted since they were started, or since the last call. */
void link_send_counts(void);

/* The number by which frames refer to the module; 0 if there is no room. It sets the key. */
uint16_t link_module_number(struct queue_module *module, const char *path);

void link_report_trouble(enum sim_trouble_kind kind, const struct sim_trouble *trouble);

#endif
