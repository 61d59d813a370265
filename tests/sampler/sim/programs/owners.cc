// Reads memory of every origin, the same amount of each. A comment names each allocation for the
// test, which looks up its line.
#include <cstdlib>
#include <cstring>
#include <vector>

#include <sys/mman.h>

constexpr size_t BYTES = 64 << 10;

char in_bss[BYTES];
static volatile long sum;

static void read_all(const void *memory)
{
    for (size_t at = 0; at < BYTES; at += 64)
        sum += static_cast<const volatile char *>(memory)[at];
}

int main()
{
    char on_stack[BYTES];
    read_all(on_stack);
    read_all(in_bss);
    read_all(mmap(nullptr, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

    void *first = malloc(BYTES); // malloc
    read_all(first);
    free(first);
    void *again = calloc(BYTES / 8, 8); // calloc
    read_all(again);
    void *grown = realloc(again, 4 * BYTES); // realloc
    read_all(static_cast<char *>(grown) + 3 * BYTES);
    void *aligned = nullptr;
    if (posix_memalign(&aligned, 4096, BYTES) == 0) // posix_memalign
        read_all(aligned);
    char *text = new char[BYTES]; // new
    memset(text, 'x', BYTES - 1);
    text[BYTES - 1] = '\0';
    read_all(text);
    char *copy = strdup(text); // strdup
    read_all(copy);
    std::vector<char> list;
    list.resize(BYTES); // vector
    read_all(list.data());

    free(copy);
    delete[] text;
    free(aligned);
    free(grown);
}
