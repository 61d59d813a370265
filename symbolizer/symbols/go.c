/* Takes the names of a Go program's functions from its own table. */
#include "symbolizer/symbols/go.h"

#include "formats/elf/go_table.h"

bool go_add_functions(struct symbol_table *table, struct elf_file *file)
{
    const uint8_t *bytes = elf_file_bytes(file, 0, file->file_bytes);
    struct elf_image image;
    struct go_table functions;
    if (!bytes || !elf_image_init(&image, bytes, file->file_bytes) ||
        !go_table_init(&functions, &image))
        return false;
    struct go_function function;
    for (uint64_t i = 0; go_table_function(&functions, i, &function); i++) {
        const char *name = cursor_string(&function.name);
        if (*name)
            symbol_table_add(table, name, function.start, function.end);
    }
    return true;
}
