/* Tells when threads and processes were too brief for their shares to be believed. */
#ifndef CLI_RECORD_BRIEF_LIVES_H
#define CLI_RECORD_BRIEF_LIVES_H

#include "sampler/assembler/assembler.h"
#include "sampler/route/route.h"

/* Call it once the books are closed: until then, kernel time passes for that of brief threads. */
struct error *brief_lives_tell(const struct route *route, struct assembler *assembler) MUST_USE;

#endif
