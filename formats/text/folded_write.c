/* Writes folded stacks. */
#include "formats/text/folded.h"

#include <inttypes.h>
#include <string.h>

/* A node gives a line of its own, "name COUNT", and lines that go on, "name;". Those of other
 * nodes can sort between the two, so each is an entry. */
struct entry {
    const struct calltree_node *node;
    size_t prefix_size;
    char ending[32];
};

struct folded_writer {
    const struct calltree *tree;
    bool by_weight;
    VEC(struct entry) pending; /* the next is last */
};

static int compare_entries_reversed(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const char *x = a->node->name, *y = b->node->name, *x_rest = a->ending, *y_rest = b->ending;
    for (;; x++, y++) {
        if (!*x && x_rest) {
            x = x_rest;
            x_rest = NULL;
        }
        if (!*y && y_rest) {
            y = y_rest;
            y_rest = NULL;
        }
        if (*x != *y || !*x)
            return COMPARE((unsigned char)*y, (unsigned char)*x);
    }
}

static void format_count(const struct folded_writer *writer, const struct tally *self,
                         struct entry *entry)
{
    uint64_t count = writer->by_weight ? self->weight : self->samples;
    uint64_t scale = profile_count_unit(writer->tree->profile);
    int length = snprintf(entry->ending, sizeof entry->ending, " %" PRIu64, count / scale);
    if (count % scale == 0)
        return;
    length += snprintf(entry->ending + length, sizeof entry->ending - (size_t)length, ".%03" PRIu64,
                       count % scale);
    while (entry->ending[--length] == '0')
        entry->ending[length] = '\0';
}

static void add_children(struct folded_writer *writer, const struct calltree_node *parent,
                         size_t prefix_size)
{
    const struct calltree_node *nodes = writer->tree->nodes.items;
    size_t first = writer->pending.count;
    for (uint32_t child = parent->first_child; child; child = nodes[child].next_sibling) {
        struct entry entry = {&nodes[child], prefix_size, ";"};
        if (nodes[child].first_child)
            VEC_PUSH(&writer->pending, entry);
        if (nodes[child].cost.self.samples) {
            format_count(writer, &nodes[child].cost.self, &entry);
            VEC_PUSH(&writer->pending, entry);
        }
    }
    if (writer->pending.count - first > 1)
        qsort(writer->pending.items + first, writer->pending.count - first, sizeof(struct entry),
              compare_entries_reversed);
}

void folded_write(const struct calltree *tree, bool by_weight, FILE *out)
{
    struct folded_writer writer = {.tree = tree, .by_weight = by_weight};
    AUTO_BUFFER struct buffer line = {0};
    add_children(&writer, tree->nodes.items, 0);
    while (writer.pending.count && !ferror(out)) {
        struct entry entry = writer.pending.items[--writer.pending.count];
        line.size = entry.prefix_size;
        buffer_append_text(&line, entry.node->name);
        buffer_append_text(&line, entry.ending);
        if (entry.ending[0] == ';') {
            add_children(&writer, entry.node, line.size);
        } else {
            buffer_append_byte(&line, '\n');
            fwrite(line.data, 1, line.size, out);
        }
    }
    VEC_FREE(&writer.pending);
}
