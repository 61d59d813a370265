/* The ELF files whose code the program has mapped, each with what unwinding and naming need. */
#ifndef SAMPLER_SIM_TOOL_MODULES_H
#define SAMPLER_SIM_TOOL_MODULES_H

#include "sampler/sim/tool/allocators.h"
#include "unwind/freestanding/walk.h"
#include "unwind/hosted/file.h"

/* One segment of code. */
struct module {
    struct unwind_mapping mapping;
    uint64_t image_start, image_end; /* running addresses of all the file's segments */
    uint16_t number;                 /* in the queue */
    struct unwind_file unwind;
    struct allocators allocators; /* empty unless they were asked for */
    char *path;

    const void *file;
    size_t file_bytes;
};

void modules_init(bool find_allocators);

/* The program may have mapped code there. With the descriptor that it used, even a file with no
 * name can be read; with -1, the file is opened anew. */
void modules_add(uint64_t address, int fd);

/* These addresses were unmapped, or mapped anew. */
void modules_remove(uint64_t start, uint64_t size);

bool modules_have_code(uint64_t start, uint64_t size);

/* Each gives NULL if there is none. The result is valid until modules_remove(). */
const struct module *modules_find_code(uint64_t address);
const struct module *modules_find_data(uint64_t address);

/* The address as the queue's frames have it. `module` may be NULL. */
uint64_t module_frame(const struct module *module, uint64_t address);

#endif
