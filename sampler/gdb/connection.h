/* gdb's remote protocol, as far as every server has it: packets, halting and resuming. */
#ifndef SAMPLER_GDB_CONNECTION_H
#define SAMPLER_GDB_CONNECTION_H

#include "base/buffer.h"
#include "sampler/gdb/guardian.h"

/* A zeroed one may be given to gdb_disconnect(). */
struct gdb_connection {
    const char *address;
    bool is_open;
    int fd;
    struct guardian guardian;
    struct buffer reply; /* the last packet's content, expanded */

    char received[4096];
    size_t next, end;
};

/* `address` is HOST:PORT, and must outlive the connection. Servers halt the target at once. */
struct error *gdb_connect(struct gdb_connection *connection, const char *address) MUST_USE;

/* Leaves the target running. */
void gdb_disconnect(struct gdb_connection *connection);

/* An error of these three has the errnum ECONNRESET if the server or its target has ended. */
struct error *gdb_ask(struct gdb_connection *connection, const char *format, ...)
    PRINTF_LIKE(2, 3) MUST_USE;
struct error *gdb_halt(struct gdb_connection *connection) MUST_USE;
struct error *gdb_resume(struct gdb_connection *connection) MUST_USE;

#endif
