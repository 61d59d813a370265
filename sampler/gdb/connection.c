/* gdb's remote protocol. */
#include "sampler/gdb/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "formats/dump/text/hex.h"

enum {
    PATIENCE_SECONDS = 5,
    MOST_REPLY_BYTES = 1 << 20,
    MOST_TRIES = 3,
    ESCAPE_BIT = 0x20,
    REPEAT_BIAS = 29,
};

static struct error *open_socket(struct gdb_connection *connection, const struct addrinfo *choices)
{
    int errnum = 0, yes = 1;
    for (const struct addrinfo *choice = choices; choice; choice = choice->ai_next) {
        int fd = socket(choice->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        if (fd >= 0 && connect(fd, choice->ai_addr, choice->ai_addrlen) == 0) {
            connection->fd = fd;
            connection->is_open = true;
            return NULL;
        }
        errnum = errno == EINPROGRESS ? ETIMEDOUT : errno;
        if (fd >= 0)
            close(fd);
    }
    return error_hint(error_from_errno(errnum, "cannot reach %s", connection->address),
                      "start the gdb server first; its usual port is 3333 for OpenOCD and pyOCD, "
                      "2331 for J-Link, and 1234 for qemu -s");
}

struct error *gdb_connect(struct gdb_connection *connection, const char *address)
{
    *connection = (struct gdb_connection){.address = address};
    const char *colon = strrchr(address, ':');
    uint64_t port;
    if (!colon || !units_parse_count(colon + 1, &port) || !port || port > UINT16_MAX)
        return error_usage("--gdb takes HOST:PORT, such as localhost:3333, not '%s'", address);
    int brackets = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host =
        alloc_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    struct addrinfo *choices;
    int failure = getaddrinfo(*host ? host : NULL, colon + 1,
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &choices);
    if (failure)
        return error_new("cannot find %s: %s", address, gai_strerror(failure));
    struct error *error = open_socket(connection, choices);
    freeaddrinfo(choices);
    return error ? error : guardian_init(&connection->guardian, connection->fd);
}

/* No server is asked to detach, since some then leave the target as it is, and all want it halted
 * for that. */
void gdb_disconnect(struct gdb_connection *connection)
{
    guardian_deinit(&connection->guardian);
    if (connection->is_open)
        close(connection->fd);
    connection->is_open = false;
    buffer_deinit(&connection->reply);
}

static struct error *has_ended(const struct gdb_connection *connection)
{
    struct error *error = error_new("%s closed the connection", connection->address);
    error->errnum = ECONNRESET;
    *connection->guardian.may_be_halted = false;
    return error;
}

static struct error *send_text(struct gdb_connection *connection, const char *text)
{
    ssize_t size = (ssize_t)strlen(text);
    return send(connection->fd, text, size, MSG_NOSIGNAL) == size ? NULL : has_ended(connection);
}

static bool has_input(const struct gdb_connection *connection, uint64_t wait_ns)
{
    return connection->next < connection->end ||
           poll(&(struct pollfd){connection->fd, POLLIN, 0}, 1, (int)(wait_ns / NS_PER_MS)) > 0;
}

static uint64_t new_deadline(void)
{
    return units_now_ns() + PATIENCE_SECONDS * NS_PER_SECOND;
}

static struct error *next_byte(struct gdb_connection *connection, uint64_t deadline, char *byte)
{
    if (connection->next == connection->end) {
        uint64_t now = units_now_ns();
        if (now >= deadline || !has_input(connection, deadline - now))
            return error_hint(error_new("%s does not answer as a gdb server", connection->address),
                              "check the port, and that no debugger is connected to it");
        ssize_t size = read(connection->fd, connection->received, sizeof connection->received);
        if (size <= 0)
            return has_ended(connection);
        /* A server that sends a reply in pieces would wait 40 ms for each to be acknowledged. */
        setsockopt(connection->fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
        connection->next = 0;
        connection->end = (size_t)size;
    }
    *byte = connection->received[connection->next++];
    return NULL;
}

static void expand(const struct buffer *raw, struct buffer *out)
{
    out->size = 0;
    for (size_t i = 0; i < raw->size && out->size < MOST_REPLY_BYTES; i++) {
        bool has_next = i + 1 < raw->size;
        if (raw->data[i] == '}' && has_next)
            buffer_append_byte(out, raw->data[++i] ^ ESCAPE_BIT);
        else if (raw->data[i] == '*' && has_next && out->size)
            for (int count = raw->data[++i] - REPEAT_BIAS; count > 0; count--)
                buffer_append_byte(out, out->data[out->size - 1]);
        else
            buffer_append_byte(out, raw->data[i]);
    }
    buffer_text(out);
}

static uint8_t checksum_of(const char *bytes, size_t size)
{
    uint8_t sum = 0;
    while (size--)
        sum += (uint8_t)*bytes++;
    return sum;
}

/* After its '$'. A damaged one is asked for again. */
static struct error *read_packet(struct gdb_connection *connection, uint64_t deadline, bool *intact)
{
    AUTO_BUFFER struct buffer raw = {0};
    char byte = 0, digits[2] = {0};
    for (;;) {
        TRY(next_byte(connection, deadline, &byte));
        if (byte == '#' || raw.size == MOST_REPLY_BYTES)
            break;
        buffer_append_byte(&raw, byte);
    }
    TRY(next_byte(connection, deadline, &digits[0]));
    TRY(next_byte(connection, deadline, &digits[1]));
    uint8_t sum;
    hex_decode(digits, 1, &sum);
    *intact = sum == checksum_of(raw.data, raw.size);
    expand(&raw, &connection->reply);
    return send_text(connection, *intact ? "+" : "-");
}

static bool is_console_output(const struct buffer *reply)
{
    return reply->size > 1 && reply->data[0] == 'O' && reply->data[1] != 'K';
}

static struct error *next_packet(struct gdb_connection *connection, uint64_t deadline)
{
    for (bool intact = false; !intact;) {
        char byte = 0;
        TRY(next_byte(connection, deadline, &byte));
        if (byte == '$')
            TRY(read_packet(connection, deadline, &intact));
    }
    return NULL;
}

/* A packet that comes before the acknowledgement is no answer: QEMU announces its first halt so. */
static struct error *send_packet(struct gdb_connection *connection, const char *content)
{
    AUTO_FREE char *packet =
        alloc_format("$%s#%02x", content, checksum_of(content, strlen(content)));
    uint64_t deadline = new_deadline();
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        TRY(send_text(connection, packet));
        char byte = 0;
        while (byte != '+' && byte != '-') {
            bool intact;
            TRY(next_byte(connection, deadline, &byte));
            if (byte == '$')
                TRY(read_packet(connection, deadline, &intact));
        }
        if (byte == '+')
            return NULL;
    }
    return error_new("%s refuses our packets", connection->address);
}

struct error *gdb_ask(struct gdb_connection *connection, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *content = alloc_vformat(format, arguments);
    va_end(arguments);
    TRY(send_packet(connection, content));
    uint64_t deadline = new_deadline();
    do
        TRY(next_packet(connection, deadline));
    while (is_console_output(&connection->reply));
    return NULL;
}

/* The target may have stopped by itself, at a breakpoint. */
struct error *gdb_halt(struct gdb_connection *connection)
{
    *connection->guardian.may_be_halted = true;
    uint64_t deadline = new_deadline();
    for (bool has_asked = false;;) {
        if (!has_asked && !has_input(connection, 0)) {
            TRY(send_text(connection, "\3"));
            has_asked = true;
        }
        TRY(next_packet(connection, deadline));
        char kind = connection->reply.data[0];
        if (kind == 'W' || kind == 'X')
            return has_ended(connection);
        if (kind == 'S' || kind == 'T')
            return NULL;
    }
}

struct error *gdb_resume(struct gdb_connection *connection)
{
    TRY(send_packet(connection, "c"));
    *connection->guardian.may_be_halted = false;
    return NULL;
}
