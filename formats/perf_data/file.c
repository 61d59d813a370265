/* What a perf.data file says of itself. The file form has that in sections around its records. The
 * pipe form has the same in records. */
#include "formats/perf_data/file.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/perf_data/event_names.h"
#include "formats/perf_data/records.h"

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    FILE_HEADER_BYTES = 104,
    SECTION_BYTES = 16, /* an offset and a size */
    BUILD_ID_BYTES = 20,
    BUILD_ID_HAS_SIZE = 1 << 15,
    EVENT_TYPE_NAME_BYTES = 64,
    UPDATE_OF_NAME = 2,
    USUAL_MAX_DEPTH = 127,
};

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_KERNEL = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_FOLDER = 24,
    FEATURE_PMU_CAPABILITIES = 28,
    FEATURE_CLOCK = 29,
    FEATURES
};

/* The places of the bit fields of a struct perf_event_attr. */
enum {
    BIT_INHERIT = 1,
    BIT_EXCLUDE_USER = 4,
    BIT_EXCLUDE_KERNEL = 5,
    BIT_FREQUENCY = 10,
    BIT_PRECISION = 15,
    BIT_SAMPLE_ID_ALL = 18,
};

bool perf_data_has_magic(const void *bytes, size_t size)
{
    return size >= MAGIC_BYTES && (memcmp(bytes, "PERFILE2", MAGIC_BYTES) == 0 ||
                                   memcmp(bytes, "2ELIFREP", MAGIC_BYTES) == 0);
}

/* A cursor over that part of the file, which has failed if the file lacks it. */
static struct cursor read_part(const struct perf_data *file, uint64_t offset, uint64_t size,
                               struct buffer *bytes)
{
    bool is_read =
        size <= PERF_DATA_MAX_SECTION_BYTES &&
        pread(file->fd, buffer_reserve(bytes, size + 1), size, (off_t)offset) == (ssize_t)size;
    return cursor_at(bytes->data, is_read ? size : 0, !is_read, file->big_endian);
}

static struct cursor read_section(const struct perf_data *file, struct cursor *place,
                                  struct buffer *bytes)
{
    uint64_t offset = cursor_number(place, 8), size = cursor_number(place, 8);
    return read_part(file, offset, place->failed ? UINT64_MAX : size, bytes);
}

static const char *keep_text(struct perf_data *file, struct cursor text)
{
    size_t length = strnlen((const char *)text.at, cursor_left(&text));
    return length ? arena_copy(&file->texts, text.at, length) : NULL;
}

static const char *take_text(struct perf_data *file, struct cursor *cursor)
{
    return keep_text(file, cursor_take(cursor, cursor_number(cursor, 4)));
}

/* Older versions of the structure are shorter, and what they lack is 0. */
static uint64_t field_at(struct cursor attributes, size_t offset, size_t size)
{
    cursor_skip(&attributes, offset);
    return cursor_number(&attributes, size);
}

#define FIELD(attributes, member)                                                                  \
    field_at(attributes, offsetof(struct perf_event_attr, member),                                 \
             sizeof(((struct perf_event_attr *)0)->member))

/* A big-endian compiler lays bit fields out from the top. */
static unsigned bit_field(struct cursor attributes, unsigned place, unsigned width)
{
    uint64_t bits = field_at(attributes, offsetof(struct perf_event_attr, read_format) + 8, 8);
    return bits >> (attributes.big_endian ? 64 - place - width : place) & ((1u << width) - 1);
}

static struct error *add_event(struct perf_data *file, struct cursor attributes, struct cursor ids)
{
    if (file->events.count == PERF_DATA_MAX_EVENTS)
        return error_new("it has more than %s events", units_count(PERF_DATA_MAX_EVENTS).text);
    while (cursor_left(&ids) >= 8)
        map_insert(&file->event_numbers, cursor_number(&ids, 8))->value = file->events.count;
    unsigned max_depth = (unsigned)FIELD(attributes, sample_max_stack);
    VEC_PUSH(&file->events, (struct perf_data_event){
                                .type = (uint32_t)FIELD(attributes, type),
                                .config = FIELD(attributes, config),
                                .period = FIELD(attributes, sample_period),
                                .sample_type = FIELD(attributes, sample_type),
                                .read_format = FIELD(attributes, read_format),
                                .branch_sample_type = FIELD(attributes, branch_sample_type),
                                .user_registers = FIELD(attributes, sample_regs_user),
                                .precision = bit_field(attributes, BIT_PRECISION, 2),
                                .max_depth = max_depth ? max_depth : USUAL_MAX_DEPTH,
                                .has_frequency = bit_field(attributes, BIT_FREQUENCY, 1),
                                .inherits = bit_field(attributes, BIT_INHERIT, 1),
                                .excludes_user = bit_field(attributes, BIT_EXCLUDE_USER, 1),
                                .excludes_kernel = bit_field(attributes, BIT_EXCLUDE_KERNEL, 1),
                                .has_trailers = bit_field(attributes, BIT_SAMPLE_ID_ALL, 1),
                            });
    return NULL;
}

/* Older versions of perf give no size, and fill a short ID up with zeros. */
static void add_build_id(struct perf_data *file, unsigned misc, struct cursor body)
{
    cursor_skip(&body, sizeof(uint32_t));
    const uint8_t *bytes = cursor_take(&body, BUILD_ID_BYTES + 4).at;
    const char *path = cursor_string(&body);
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (body.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    struct build_id id = {.size = BUILD_ID_BYTES};
    if (misc & BUILD_ID_HAS_SIZE)
        id.size = MIN_OF(bytes[BUILD_ID_BYTES], BUILD_ID_BYTES);
    while (!(misc & BUILD_ID_HAS_SIZE) && id.size && !bytes_number(bytes + id.size - 4, 4, false))
        id.size -= 4;
    memcpy(id.bytes, bytes, id.size);
    if (string_set_number(&file->paths, path, strlen(path)) == file->build_ids.count)
        VEC_PUSH(&file->build_ids, id);
}

const struct build_id *perf_data_build_id(struct perf_data *file, const char *path)
{
    uint32_t number = string_set_number(&file->paths, path, strlen(path));
    if (number == file->build_ids.count)
        VEC_PUSH(&file->build_ids, (struct build_id){0});
    return file->build_ids.items[number].size ? &file->build_ids.items[number] : NULL;
}

static void read_build_ids(struct perf_data *file, struct cursor list)
{
    while (cursor_has_more(&list)) {
        cursor_skip(&list, sizeof(uint32_t));
        unsigned misc = (unsigned)cursor_number(&list, 2);
        uint64_t size = cursor_number(&list, 2);
        add_build_id(file, misc, cursor_take(&list, size - sizeof(struct perf_event_header)));
    }
}

static void read_command(struct perf_data *file, struct cursor list)
{
    AUTO_BUFFER struct buffer command = {0};
    for (uint64_t count = cursor_number(&list, 4); count-- && cursor_has_more(&list);) {
        const char *word = take_text(file, &list);
        buffer_format(&command, "%s%s", command.size ? " " : "", word ? word : "''");
    }
    file->command = keep_text(file, cursor_over(command.data, command.size));
}

static void name_event(struct perf_data *file, uint64_t number, const char *name)
{
    if (name && number < file->events.count)
        file->events.items[number].name = name;
}

static void read_event_names(struct perf_data *file, struct cursor list)
{
    uint64_t count = cursor_number(&list, 4), attribute_bytes = cursor_number(&list, 4);
    for (uint64_t i = 0; i < count && cursor_skip(&list, attribute_bytes); i++) {
        uint64_t id_count = cursor_number(&list, 4);
        const char *name = take_text(file, &list);
        struct cursor ids = cursor_take(&list, id_count * 8);
        const struct map_entry *known = map_find(&file->event_numbers, cursor_number(&ids, 8));
        name_event(file, known ? known->value : i, name);
    }
}

/* How the oldest versions name a tracepoint: by its config. */
static void read_event_type(struct perf_data *file, struct cursor entry)
{
    uint64_t config = cursor_number(&entry, 8);
    VEC_FOREACH(event, &file->events)
        if (event->type == PERF_TYPE_TRACEPOINT && event->config == config && !event->name)
            event->name = keep_text(file, entry);
}

static void read_capabilities(struct perf_data *file, struct cursor list)
{
    for (uint64_t count = cursor_number(&list, 4); count-- && cursor_has_more(&list);) {
        const char *name = take_text(file, &list), *value = take_text(file, &list);
        if (name && value && strcmp(name, "branches") == 0)
            file->branch_records = (unsigned)strtoul(value, NULL, 10);
    }
}

static struct error *read_feature(struct perf_data *file, uint64_t feature, struct cursor body)
{
    switch (feature) {
    case FEATURE_BUILD_IDS:
        read_build_ids(file, body);
        break;
    case FEATURE_HOST:
        file->host = take_text(file, &body);
        break;
    case FEATURE_KERNEL:
        file->kernel = take_text(file, &body);
        break;
    case FEATURE_ARCHITECTURE:
        file->architecture = take_text(file, &body);
        break;
    case FEATURE_COMMAND:
        read_command(file, body);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(file, body);
        break;
    case FEATURE_PMU_CAPABILITIES:
        read_capabilities(file, body);
        break;
    case FEATURE_CLOCK:
        cursor_skip(&body, 8); /* a version, and which clock it is */
        file->unix_ns = cursor_number(&body, 8);
        file->clock_ns = cursor_number(&body, 8);
        break;
    case FEATURE_FOLDER:
        if (cursor_number(&body, 8))
            return error_hint(error_new("perf record --threads has put its samples in other files"),
                              "turn them into text: perf script -i FOLDER | microshot flame -");
        break;
    default:
        break;
    }
    return NULL;
}

/* The bits are in the recorder's own words, and only the host's name, which is always there, tells
 * their size. */
static uint64_t take_feature_bits(struct cursor *header)
{
    uint64_t bits = cursor_number(header, 8);
    return header->big_endian && !(bits >> FEATURE_HOST & 1) ? bits << 32 | bits >> 32 : bits;
}

static struct error *read_features(struct perf_data *file, uint64_t bits)
{
    uint64_t offset = file->records_end;
    for (unsigned feature = 0; feature < FEATURES; feature++) {
        if (!(bits >> feature & 1))
            continue;
        AUTO_BUFFER struct buffer entry = {0}, bytes = {0};
        struct cursor place = read_part(file, offset, SECTION_BYTES, &entry);
        offset += SECTION_BYTES;
        struct cursor body = read_section(file, &place, &bytes);
        file->is_unfinished |= body.failed && feature <= FEATURE_EVENT_NAMES;
        TRY(read_feature(file, feature, body));
    }
    return NULL;
}

static struct error *read_events(struct perf_data *file, struct cursor *header)
{
    AUTO_BUFFER struct buffer bytes = {0}, id_bytes = {0};
    uint64_t entry_bytes = cursor_number(header, 8), all_id_bytes = 0;
    struct cursor list = read_section(file, header, &bytes);
    while (entry_bytes > SECTION_BYTES && cursor_left(&list) >= entry_bytes) {
        struct cursor attributes = cursor_take(&list, entry_bytes - SECTION_BYTES);
        struct cursor ids = read_section(file, &list, &id_bytes);
        all_id_bytes += cursor_left(&ids);
        if (ids.failed || all_id_bytes > PERF_DATA_MAX_SECTION_BYTES)
            return error_new("its list of events is cut or damaged");
        TRY(add_event(file, attributes, ids));
    }
    return NULL;
}

static struct error *read_file_form(struct perf_data *file)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor header = read_part(file, 0, FILE_HEADER_BYTES, &bytes);
    cursor_skip(&header, PIPE_HEADER_BYTES);
    TRY(read_events(file, &header));
    file->records_start = cursor_number(&header, 8);
    uint64_t size = cursor_number(&header, 8);
    cursor_skip(&header, SECTION_BYTES);
    /* perf fills the size in when it ends. */
    file->is_unfinished = !size;
    if (!size)
        return NULL;
    if (__builtin_add_overflow(file->records_start, size, &file->records_end))
        return error_new("its header is damaged");
    return read_features(file, take_feature_bits(&header));
}

static struct error *read_header_record(struct perf_data *file, struct perf_data_record record)
{
    struct cursor *body = &record.body;
    if (record.type == PERF_DATA_ATTRIBUTES) {
        uint64_t size = FIELD(*body, size);
        struct cursor attributes = cursor_take(body, size ? size : PERF_ATTR_SIZE_VER0);
        return add_event(file, attributes, *body);
    }
    if (record.type == PERF_DATA_FEATURE) {
        uint64_t feature = cursor_number(body, 8);
        return read_feature(file, feature, *body);
    }
    if (record.type == PERF_DATA_BUILD_ID)
        add_build_id(file, record.misc, *body);
    if (record.type == PERF_DATA_EVENT_TYPE)
        read_event_type(file,
                        cursor_take(body, MIN_OF(cursor_left(body), 8 + EVENT_TYPE_NAME_BYTES)));
    if (record.type == PERF_DATA_EVENT_UPDATE && cursor_number(body, 8) == UPDATE_OF_NAME) {
        const struct map_entry *known = map_find(&file->event_numbers, cursor_number(body, 8));
        name_event(file, known ? known->value : UINT64_MAX, keep_text(file, *body));
    }
    return NULL;
}

static struct error *read_pipe_form(struct perf_data *file)
{
    file->is_pipe_form = true;
    file->records_start = PIPE_HEADER_BYTES;
    CLEANUP(perf_data_records_deinit) struct perf_data_records records;
    perf_data_records_init(&records, file, false);
    for (struct perf_data_record record; perf_data_records_next(&records, &record);)
        TRY(read_header_record(file, record));
    return NULL;
}

struct error *perf_data_init(struct perf_data *file, int fd, const char *name)
{
    *file = (struct perf_data){.fd = fd, .name = name};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_from_errno(errno, "cannot read %s", name);
    file->records_end = (uint64_t)status.st_size;
    file->mtime_ns =
        (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;

    AUTO_BUFFER struct buffer bytes = {0};
    struct cursor header = read_part(file, 0, PIPE_HEADER_BYTES, &bytes);
    if (perf_data_has_magic(header.at, cursor_left(&header))) {
        file->big_endian = header.big_endian = *header.at == '2';
        bool is_pipe = field_at(header, MAGIC_BYTES, 8) == PIPE_HEADER_BYTES;
        TRY(error_wrap(is_pipe ? read_pipe_form(file) : read_file_form(file), "cannot read %s",
                       name));
    }
    if (!file->events.count)
        return error_hint(
            error_new("cannot read %s: it is perf's file, but its header is cut or damaged", name),
            "copy it again, or record again");
    VEC_FOREACH(event, &file->events) {
        AUTO_FREE char *made = event->name ? NULL : perf_data_name_event(event);
        event->name = made ? arena_string(&file->texts, made) : event->name;
    }
    return NULL;
}

void perf_data_deinit(struct perf_data *file)
{
    VEC_FREE(&file->events);
    VEC_FREE(&file->build_ids);
    map_deinit(&file->event_numbers);
    string_set_deinit(&file->paths);
    arena_deinit(&file->texts);
}

uint16_t perf_data_machine(const struct perf_data *file)
{
    static const struct {
        const char *prefix;
        uint16_t machine;
    } machines[] = {
        {"x86_64", EM_X86_64}, {"i386", EM_386},        {"i486", EM_386},
        {"i586", EM_386},      {"i686", EM_386},        {"aarch64", EM_AARCH64},
        {"arm64", EM_AARCH64}, {"arm", EM_ARM},         {"riscv", EM_RISCV},
        {"ppc64", EM_PPC64},   {"ppc", EM_PPC},         {"s390", EM_S390},
        {"mips", EM_MIPS},     {"sparc64", EM_SPARCV9}, {"loongarch", EM_LOONGARCH},
    };
    for (size_t i = 0; file->architecture && i < COUNT_OF(machines); i++)
        if (text_starts_with(file->architecture, machines[i].prefix))
            return machines[i].machine;
    return 0;
}
