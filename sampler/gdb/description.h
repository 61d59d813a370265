/* Finds a register in the description that a gdb server gives of its target. */
#ifndef SAMPLER_GDB_DESCRIPTION_H
#define SAMPLER_GDB_DESCRIPTION_H

#include "sampler/gdb/connection.h"

/* `*number` is -1 if the server has no register of that name. */
struct error *gdb_find_register(struct gdb_connection *connection, const char *name,
                                long *number) MUST_USE;

#endif
