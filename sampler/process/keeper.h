/* Copies sampled binaries to the build-ID cache on a thread of its own, since samples would be
 * lost while the recorder copied a large one. */
#ifndef SAMPLER_PROCESS_KEEPER_H
#define SAMPLER_PROCESS_KEEPER_H

#include "formats/ring/description.h"

struct module_keeper;

/* The thread begins with the first file, and takes no signal. */
struct module_keeper *module_keeper_start(void);

/* `fd` stays the caller's. */
void module_keeper_add(struct module_keeper *keeper, int fd, const struct build_id *build_id);

/* Waits for the copies and frees the keeper, which may be NULL. */
void module_keeper_finish(struct module_keeper *keeper);

#endif
