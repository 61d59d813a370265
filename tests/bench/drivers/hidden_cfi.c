/* Derives a rule for each instruction of a library, and compares it with the library's CFI. Prints
 * the differences to standard error, and then: tried, solved, by another register, different,
 * functions left out, and microseconds for each. Usage: hidden_cfi FILE [STEP] */
#include "tests/unwind/support/hidden_cfi.h"

#include <stdlib.h>
#include <time.h>

#include "base/file.h"
#include "unwind/hosted/file.h"

int main(int argc, char **argv)
{
    struct buffer bytes = {0};
    struct unwind_file file;
    if (argc < 2 || file_read(argv[1], SIZE_MAX / 2, &bytes) ||
        !unwind_file_init(&file, bytes.data, bytes.size))
        return 2;
    struct hidden_cfi_tally tally =
        hidden_cfi_compare(&file.module, argc > 2 ? atoi(argv[2]) : 1, stderr);
    printf("%u %u %u %u %u %.1f\n", tally.tried, tally.solved, tally.other_base, tally.different,
           tally.refuted, 1e6 * clock() / CLOCKS_PER_SEC / tally.tried);
    return 0;
}
