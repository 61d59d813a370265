/* A board behind a gdb server. */
#include "sampler/gdb/board.h"

#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "formats/dump/text/hex.h"
#include "formats/firmware/register_sets.h"
#include "sampler/gdb/description.h"
#include "unwind/firmware/backtrace.h"

enum {
    LEAST_READ_BYTES = 128,
    MOST_READ_BYTES = 4096,
    PACKET_OVERHEAD = 8,
    COMPARED_BYTES = 64,
    COMPARED_PLACES = 8,
    /* Aligned, so that a read never leaves the memory that the stack is in. */
    LINE_BYTES = 128,
    MOST_FRAMES = 256,
};

struct error *board_read(struct board *board, uint64_t address, void *bytes, size_t size,
                         bool *was_read)
{
    const struct buffer *reply = &board->connection.reply;
    *was_read = false;
    for (size_t done = 0, got; done < size; done += got) {
        size_t wanted = MIN_OF(size - done, board->most_read_bytes);
        TRY(gdb_ask(&board->connection, "m%" PRIx64 ",%zx", address + done, wanted));
        got = reply->size / 2;
        if (!got || got > wanted || reply->size % 2 || hex_count(reply->data) != reply->size)
            return NULL;
        hex_decode(reply->data, got, (uint8_t *)bytes + done);
    }
    *was_read = true;
    return NULL;
}

/* False if the reply lacks that word, or has it as unknown. */
static bool word_of_reply(const struct board *board, size_t place, uint64_t *value)
{
    const struct elf_file *elf = board->image->elf;
    const struct buffer *reply = &board->connection.reply;
    size_t digits = 2 * (size_t)elf->word_bytes;
    if ((place + 1) * digits > reply->size || hex_count(reply->data + place * digits) < digits)
        return false;
    uint8_t bytes[sizeof *value];
    hex_decode(reply->data + place * digits, elf->word_bytes, bytes);
    *value = bytes_number(bytes, elf->word_bytes, elf->big_endian);
    return true;
}

static struct error *read_registers(struct board *board, struct unwind_registers *registers)
{
    const struct elf_file *elf = board->image->elf;
    const struct register_set *set = register_set_find(elf->machine, elf->word_bytes);
    *registers = (struct unwind_registers){.interrupted = true};
    TRY(gdb_ask(&board->connection, "g"));
    if (!set || !word_of_reply(board, set->pc_in_gdb, &registers->pc))
        return error_hint(
            error_new("%s does not give the registers of the processor that %s is for",
                      board->connection.address, elf->path),
            "check --elf, and which processor the server has selected");
    uint64_t value;
    for (unsigned i = 0; i < set->count; i++)
        if (word_of_reply(board, i, &value))
            unwind_register_set(registers, i, value);
    if (board->process_stack_register < 0)
        return NULL;
    TRY(gdb_ask(&board->connection, "p%lx", board->process_stack_register));
    if (word_of_reply(board, 0, &value))
        unwind_register_set(registers, FIRMWARE_PROCESS_STACK_POINTER, value);
    return NULL;
}

struct stack_memory {
    struct cfi_memory reader;
    struct board *board;
    struct error *error;
    bool has_line;
    uint64_t line_address;
    uint8_t line[LINE_BYTES];
};

static bool read_stack(struct cfi_memory *reader, uint64_t address, void *bytes, size_t size)
{
    struct stack_memory *self = CONTAINER_OF(reader, struct stack_memory, reader);
    for (size_t i = 0; i < size; i++) {
        uint64_t offset = (address + i) % LINE_BYTES, start = address + i - offset;
        if (!self->error && (!self->has_line || self->line_address != start))
            self->error = board_read(self->board, start, self->line, LINE_BYTES, &self->has_line);
        if (self->error || !self->has_line)
            return false;
        self->line_address = start;
        ((uint8_t *)bytes)[i] = self->line[offset];
    }
    return true;
}

struct error *board_walk(struct board *board, struct firmware_stack *stack)
{
    struct unwind_registers registers;
    TRY(read_registers(board, &registers));
    struct stack_memory memory = {.reader.read = read_stack, .board = board};
    stack->frames.count = 0;
    firmware_backtrace(board->image, &registers, &memory.reader, MOST_FRAMES, stack);
    if (!stack->frames.count)
        VEC_PUSH(&stack->frames, registers.pc);
    return memory.error;
}

/* Ctrl-Z would stop us with the board halted. */
static void begin_hold(struct board *board)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &stop, &board->earlier_mask);
    board->halted_at_ns = units_now_ns();
}

struct error *board_halt(struct board *board)
{
    begin_hold(board);
    return gdb_halt(&board->connection);
}

struct error *board_resume(struct board *board)
{
    TRY(gdb_resume(&board->connection));
    board->resumed_at_ns = units_now_ns();
    board->last_hold_ns = board->resumed_at_ns - board->halted_at_ns;
    board->holds++;
    board->held_ns += board->last_hold_ns;
    board->longest_hold_ns = MAX_OF(board->longest_hold_ns, board->last_hold_ns);
    pthread_sigmask(SIG_SETMASK, &board->earlier_mask, NULL);
    return NULL;
}

/* Code that is copied to RAM may not be there yet, so only what runs in place is compared. */
static const struct elf_section *largest_code_in_place(const struct elf_file *elf)
{
    const struct elf_section *largest = NULL;
    VEC_FOREACH(section, &elf->sections) {
        bool is_copied = false;
        VEC_FOREACH(segment, &elf->segments)
            is_copied |= segment->type == PT_LOAD && segment->address != segment->load_address &&
                         section->address - segment->address < segment->file_bytes;
        if (section->flags & SHF_EXECINSTR && section->type == SHT_PROGBITS && !is_copied &&
            (!largest || section->size > largest->size))
            largest = section;
    }
    return largest;
}

static struct error *compare(struct board *board, struct elf_file *elf, uint64_t address,
                             uint64_t size)
{
    struct elf_bytes ours = elf_file_bytes_at(elf, address, MIN_OF(size, COMPARED_BYTES));
    uint8_t theirs[COMPARED_BYTES];
    bool was_read;
    TRY(board_read(board, address, theirs, ours.size, &was_read));
    if (!ours.size || !was_read || memcmp(ours.data, theirs, ours.size) == 0)
        return NULL;
    return error_hint(
        error_new("the board does not run %s: they differ at 0x%08" PRIx64, elf->path, address),
        "give --elf the build that is on the board, or load this one");
}

static struct error *check_code(struct board *board, struct elf_file *elf)
{
    const struct elf_section *code = largest_code_in_place(elf);
    for (uint64_t i = 0; code && i < COMPARED_PLACES; i++) {
        uint64_t offset = code->size / COMPARED_PLACES * i & ~UINT64_C(3);
        TRY(compare(board, elf, code->address + offset, code->size - offset));
    }
    const struct elf_section *id = elf_file_section(elf, ".note.gnu.build-id");
    /* An image that was made with objcopy may lack the note, unless it lies among the code. */
    return id && code && id->address - code->address < code->size + COMPARED_BYTES
               ? compare(board, elf, id->address, id->size)
               : NULL;
}

struct error *board_open(struct board *board, const char *address,
                         const struct firmware_image *image)
{
    *board = (struct board){.image = image, .process_stack_register = -1};
    struct gdb_connection *connection = &board->connection;
    TRY(gdb_connect(connection, address));
    begin_hold(board);
    /* pyOCD does not know the request unless it lists a feature. */
    TRY(gdb_ask(connection, "qSupported:swbreak+"));
    const char *size = strstr(connection->reply.data, "PacketSize=");
    size_t packet_bytes = size ? strtoul(size + strlen("PacketSize="), NULL, 16) : 0;
    size_t fitting = (MAX_OF(packet_bytes, PACKET_OVERHEAD) - PACKET_OVERHEAD) / 2 & ~(size_t)3;
    board->most_read_bytes = MIN_OF(MAX_OF(fitting, LEAST_READ_BYTES), MOST_READ_BYTES);
    if (image->architecture->has_exception_frames &&
        strstr(connection->reply.data, "qXfer:features:read+"))
        TRY(gdb_find_register(connection, "psp", &board->process_stack_register));
    TRY(gdb_ask(connection, "?"));
    TRY(check_code(board, image->elf));
    return board_resume(board);
}

void board_close(struct board *board)
{
    gdb_disconnect(&board->connection);
}
