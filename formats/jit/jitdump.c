/* The records of a jitdump file. */
#include "formats/jit/jitdump.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

#define MAGIC      0x4a695444
#define V8_PADDING 0xdeadbeef

/* A record may be written between our look at the clock and our reading of it. */
#define CLOCK_SLACK_NS (60 * NS_PER_SECOND)

enum {
    HEADER_BYTES = 40,
    RECORD_HEAD_BYTES = 16,
    WINDOW_BYTES = 64 << 10,
    FLAG_ARCH_TIMESTAMP = 1,

    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
    RECORD_UNWINDING = 4,

    /* V8 and LLVM add to each line's address the size of the ELF header that perf puts first. */
    LINE_SHIFT = 0x40,
    /* Node.js 20 writes a script's name after freeing it, which overwrites this much of it. */
    SPOILT_NAME_BYTES = 16,
};

/* False if the file does not hold that many bytes at the offset yet. */
static bool look_at(struct jitdump *dump, size_t size, struct cursor *bytes)
{
    struct buffer *window = &dump->window;
    if (dump->offset + size > dump->window_offset + window->size) {
        struct stat status;
        if (fstat(dump->fd, &status) != 0 || (uint64_t)status.st_size < dump->offset + size)
            return false;
        size_t wanted = MAX_OF(size, WINDOW_BYTES);
        window->size = 0;
        dump->window_offset = dump->offset;
        ssize_t got = pread(dump->fd, buffer_reserve(window, wanted), wanted, (off_t)dump->offset);
        if (got < (ssize_t)size)
            return false;
        window->size = (size_t)got;
    }
    *bytes =
        cursor_at(window->data + (dump->offset - dump->window_offset), size, 0, dump->big_endian);
    return true;
}

bool jitdump_read_header(struct jitdump *dump)
{
    struct cursor header;
    if (dump->offset || dump->damage || !look_at(dump, HEADER_BYTES, &header))
        return dump->offset;
    header.big_endian = dump->big_endian = header.at[0] == MAGIC >> 24;
    uint64_t magic = cursor_number(&header, 4), version = cursor_number(&header, 4);
    uint64_t size = cursor_number(&header, 4);
    if (magic != MAGIC || size < HEADER_BYTES)
        dump->damage = "it does not begin as a jitdump does";
    else if (version > 2)
        dump->damage = "it is of a later version than 2";
    if (dump->damage)
        return false;
    cursor_skip(&header, 4); /* the machine */
    dump->is_from_v8 = cursor_number(&header, 4) == V8_PADDING;
    dump->pid = (pid_t)cursor_number(&header, 4);
    cursor_skip(&header, 8); /* a time, which some take from another clock than the records' */
    dump->has_other_clock = cursor_number(&header, 8) & FLAG_ARCH_TIMESTAMP;
    dump->offset = size;
    return true;
}

/* V8 ends a function's name with " SCRIPT:LINE:COLUMN". If the name at the cursor is what is left
 * of that script's, this mends it in place. */
static void mend_script_name(struct cursor table, const char *function)
{
    const char *script = strchr(function, ' '), *end = function + strlen(function);
    for (int numbers = 2; script && numbers && end; numbers--)
        end = memrchr(script, ':', (size_t)(end - script));
    if (!script++ || !end || end < script)
        return;
    size_t length = (size_t)(end - script), spoilt = MIN_OF(length, SPOILT_NAME_BYTES);
    if (cursor_left(&table) > length && !table.at[length] &&
        !text_is_printable((const char *)table.at, spoilt) &&
        !memcmp(table.at + spoilt, script + spoilt, length - spoilt))
        memcpy((uint8_t *)table.at, script, spoilt);
}

/* Leaves each entry's running address in its `offset`. False if the table is not sound. */
static bool parse_lines(struct jitdump *dump, const struct jitdump_event *load)
{
    struct cursor table =
        cursor_at(dump->line_table.data, dump->line_table.size, 0, dump->big_endian);
    if (cursor_number(&table, 8) != load->address)
        return false;
    const char *file = NULL;
    for (uint64_t count = cursor_number(&table, 8); count && !table.failed; count--) {
        uint64_t address = cursor_number(&table, 8);
        uint32_t line = (uint32_t)cursor_number(&table, 4);
        cursor_skip(&table, 4); /* the column */
        if (dump->is_from_v8)
            mend_script_name(table, load->name);
        const char *name = cursor_string(&table);
        if (table.failed || (dump->lines.count && address < VEC_LAST(&dump->lines).offset))
            return false;
        file = strcmp(name, "\xff") == 0 ? file : name; /* which means "the same again" */
        if (dump->is_from_v8 && file && !text_is_printable(file, strlen(file)))
            return false;
        VEC_PUSH(&dump->lines, (struct jitdump_line){address, line, file});
    }
    return !table.failed && dump->lines.count;
}

static void add_lines(struct jitdump *dump, struct jitdump_event *load)
{
    dump->lines.count = 0;
    if (!dump->line_table.size || !parse_lines(dump, load))
        return;
    /* LLVM's first line is always at the first instruction, and a shifted one never before it. */
    uint64_t first = dump->lines.items[0].offset, origin = load->address + LINE_SHIFT;
    dump->lines_are_plain |= first < origin;
    if (dump->lines_are_plain || (!dump->is_from_v8 && first != origin))
        origin = load->address;

    size_t count = 0;
    VEC_FOREACH(entry, &dump->lines) {
        struct jitdump_line line = *entry;
        line.offset -= MIN_OF(line.offset, origin);
        if (line.offset >= load->size)
            break;
        count -= count && dump->lines.items[count - 1].offset == line.offset;
        dump->lines.items[count++] = line;
    }
    load->lines = dump->lines.items;
    load->line_count = count;
}

static bool read_load(struct jitdump *dump, struct cursor body, struct jitdump_event *event)
{
    cursor_skip(&body, 4 + 4 + 8); /* the process, the thread, and a second address */
    event->kind = JITDUMP_LOAD;
    event->address = cursor_number(&body, 8);
    event->size = cursor_number(&body, 8);
    cursor_skip(&body, 8); /* its number */
    event->name = cursor_string(&body);
    if (!body.failed) {
        add_lines(dump, event);
        if (event->size <= cursor_left(&body))
            event->code = cursor_take(&body, event->size);
        event->eh_frame = cursor_over(dump->eh_frame.data, dump->eh_frame.size);
    }
    dump->line_table.size = dump->eh_frame.size = 0;
    return !body.failed;
}

static bool read_move(struct cursor body, struct jitdump_event *event)
{
    cursor_skip(&body, 4 + 4 + 8);
    event->kind = JITDUMP_MOVE;
    event->old_address = cursor_number(&body, 8);
    event->address = cursor_number(&body, 8);
    event->size = cursor_number(&body, 8);
    return !body.failed;
}

/* The specification puts the search table first. Runtimes put it last, where perf reads it. */
static void keep_eh_frame(struct jitdump *dump, struct cursor body)
{
    uint64_t size = cursor_number(&body, 8), search_table_size = cursor_number(&body, 8);
    cursor_skip(&body, 8); /* how much of it is mapped */
    dump->eh_frame.size = 0;
    if (!body.failed && search_table_size < size && size <= cursor_left(&body))
        buffer_append(&dump->eh_frame, body.at, size - search_table_size);
}

/* Returns whether the record is an event. */
static bool read_record(struct jitdump *dump, uint64_t type, struct cursor body,
                        struct jitdump_event *event)
{
    if (type == RECORD_LINES) {
        dump->line_table.size = 0;
        buffer_append(&dump->line_table, body.at, cursor_left(&body));
    } else if (type == RECORD_UNWINDING) {
        keep_eh_frame(dump, body);
    }
    bool is_event = type == RECORD_LOAD ? read_load(dump, body, event)
                                        : type == RECORD_MOVE && read_move(body, event);
    return is_event && event->address + event->size > event->address;
}

enum jitdump_status jitdump_next(struct jitdump *dump, uint64_t until_ns, uint64_t now_ns,
                                 struct jitdump_event *event)
{
    struct cursor record;
    while (jitdump_read_header(dump) && !dump->damage &&
           look_at(dump, RECORD_HEAD_BYTES, &record)) {
        uint64_t type = cursor_number(&record, 4), size = cursor_number(&record, 4);
        uint64_t time_ns = cursor_number(&record, 8);
        if (size < RECORD_HEAD_BYTES)
            dump->damage = "a record is shorter than its own head";
        else if (size > JITDUMP_MAX_RECORD_BYTES)
            dump->damage = "a record is longer than 64 MiB";
        if (dump->damage)
            break;
        dump->has_other_clock |= time_ns > now_ns + CLOCK_SLACK_NS;
        *event = (struct jitdump_event){.time_ns = dump->has_other_clock ? 0 : time_ns};
        if (event->time_ns > until_ns)
            return JITDUMP_LATER;
        if (!look_at(dump, size, &record))
            break;
        dump->offset += size;
        cursor_skip(&record, RECORD_HEAD_BYTES);
        if (read_record(dump, type, record, event))
            return JITDUMP_EVENT;
    }
    return JITDUMP_END;
}

void jitdump_deinit(struct jitdump *dump)
{
    buffer_deinit(&dump->window);
    buffer_deinit(&dump->line_table);
    buffer_deinit(&dump->eh_frame);
    VEC_FREE(&dump->lines);
}
