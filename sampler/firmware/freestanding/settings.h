/* The user's settings, and the default of each. docs/firmware-reference.md explains them. */
#ifndef SAMPLER_FIRMWARE_SETTINGS_H
#define SAMPLER_FIRMWARE_SETTINGS_H

#include "mshot_config.h"

#ifndef MSHOT_MEMORY
#error "mshot_config.h must define MSHOT_MEMORY: see sampler/firmware/mshot_config.example.h"
#endif

#ifndef MSHOT_RING_BYTES
#define MSHOT_RING_BYTES 16384
#endif
#ifndef MSHOT_RULES_BYTES
#define MSHOT_RULES_BYTES 8192
#endif
#ifndef MSHOT_MAX_DEPTH_KEPT
#define MSHOT_MAX_DEPTH_KEPT 32
#endif
#ifndef MSHOT_TASKS
#define MSHOT_TASKS 8
#endif
#ifndef MSHOT_MARKS
#define MSHOT_MARKS 0
#endif
#ifndef MSHOT_MAIN_STACK_END
#define MSHOT_MAIN_STACK_END 0
#endif

#ifndef MSHOT_SPARC_WINDOWS
#define MSHOT_SPARC_WINDOWS 8
#endif

#ifndef MSHOT_CPUS
#define MSHOT_CPUS 1
#endif
#if MSHOT_CPUS == 1 && !defined(MSHOT_CURRENT_CPU)
#define MSHOT_CURRENT_CPU() 0
#endif

#ifndef MSHOT_SAMPLE_HZ
#define MSHOT_SAMPLE_HZ 997
#endif

#if defined(MSHOT_CLOCK) && !defined(MSHOT_CLOCK_HZ)
#error "mshot_config.h defines MSHOT_CLOCK(), so it must give its rate as MSHOT_CLOCK_HZ"
#endif

/* If no event is set, a timer takes the samples. Counting them is then the clock, unless the
 * firmware supplies one. */
#ifdef MSHOT_EVENT
#define MSHOT_HAS_COUNTER 1
#else
#define MSHOT_HAS_COUNTER 0
#define MSHOT_EVENT       "timer"
#define MSHOT_PERIOD      (1000000000 / MSHOT_SAMPLE_HZ)
#define MSHOT_EVENT_TRAIT MSHOT_EVENT_IS_TIME
#ifndef MSHOT_CLOCK_HZ
#define MSHOT_CLOCK_HZ MSHOT_SAMPLE_HZ
#endif
#endif
#ifndef MSHOT_EVENT_TRAIT
#define MSHOT_EVENT_TRAIT 0
#endif
#ifndef MSHOT_CLOCK_HZ
#define MSHOT_CLOCK_HZ 0
#endif

/* How the ring is divided. A small one gains nothing from compression, since it would have to
 * give up the lanes that wait for it. */
#define MSHOT_RING_IS_SMALL (MSHOT_RING_BYTES < 8192 * MSHOT_CPUS)

#ifndef MSHOT_COMPRESS
#define MSHOT_COMPRESS (!MSHOT_RING_IS_SMALL)
#endif
#ifndef MSHOT_CRASH_BYTES
#define MSHOT_CRASH_BYTES (MSHOT_RING_IS_SMALL ? MSHOT_RING_BYTES / 4 : MSHOT_RING_BYTES / 32 * 3)
#endif
#ifndef MSHOT_FAULT_STACK_BYTES
#define MSHOT_FAULT_STACK_BYTES MSHOT_PORT_FAULT_STACK_BYTES
#endif
#ifndef MSHOT_LANES
#define MSHOT_LANES (MSHOT_COMPRESS || MSHOT_RING_IS_SMALL ? 4 : 8)
#endif

#endif
