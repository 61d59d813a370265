/* The colours of frames. */
#include "viewer/graph/palette.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

#define DARK_INK 0x1c1917
#define WHITE    0xffffff
#define SHADES   5

_Static_assert((int)PAINT_PROGRAM == FUNCTION_PROGRAM && (int)PAINT_LIBRARY == FUNCTION_LIBRARY &&
                   (int)PAINT_KERNEL == FUNCTION_KERNEL && (int)PAINT_JIT == FUNCTION_JIT &&
                   (int)PAINT_MARKER == FUNCTION_MARKER,
               "a function's kind is its paint");

const struct swatch palette[PAINT_COUNT] = {
    [PAINT_PROGRAM] = {"program", 0xf58f3c, 0xf9b25c, DARK_INK},
    [PAINT_LIBRARY] = {"library", 0x66b2f0, 0x86d0ee, DARK_INK},
    [PAINT_KERNEL] = {"kernel", 0x5e35b1, 0x7650c8, WHITE},
    [PAINT_JIT] = {"JIT", 0x0b5d3b, 0x177550, WHITE},
    [PAINT_MARKER] = {"not a function", 0xcfd3da, 0xcfd3da, DARK_INK},
    [PAINT_INLINED] = {"inlined", 0xfde68a, 0xfeefad, DARK_INK},
    [PAINT_GREW] = {"grew", 0xf4683c, 0xf4683c, DARK_INK},
    [PAINT_SHRANK] = {"shrank", 0x4c9ff0, 0x4c9ff0, DARK_INK},
    [PAINT_NOISE] = {"within noise", 0xdfe1e6, 0xdfe1e6, DARK_INK},
    [PAINT_NEW] = {"new", 0xa3230f, 0xa3230f, WHITE},
    [PAINT_GONE] = {"gone", 0x17479e, 0x17479e, WHITE},
    [PAINT_RUNNABLE] = {"waiting for a CPU", 0xe9a8dc, 0xf2c1e8, DARK_INK},
    [PAINT_WAITING] = {"waiting", 0x566578, 0x66768a, WHITE},
};

uint32_t palette_mix(uint32_t from, uint32_t to, double amount)
{
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double start = from >> shift & 0xff, end = to >> shift & 0xff;
        mixed |= (uint32_t)lround(start + (end - start) * amount) << shift;
    }
    return mixed;
}

const char *palette_label(enum paint paint, const struct profile *profile)
{
    /* Folded text does not say what is the program and what a library. */
    return paint == PAINT_PROGRAM && profile->counts_are_weights ? "user code"
                                                                 : palette[paint].label;
}

uint32_t palette_shade(enum paint paint, const char *name)
{
    uint64_t shade = hash_bytes(name, strlen(name)) % SHADES;
    return palette_mix(palette[paint].fill, palette[paint].light, (double)shade / (SHADES - 1));
}
