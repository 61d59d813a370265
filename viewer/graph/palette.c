/* The colours of frames. */
#include "viewer/graph/palette.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "formats/profile/profile.h"

#define DARK_INK   0x1c1917
#define WHITE      0xffffff
#define SHADES     5
#define SHADE_STEP 0.045

_Static_assert((int)PAINT_PROGRAM == FUNCTION_PROGRAM && (int)PAINT_LIBRARY == FUNCTION_LIBRARY &&
                   (int)PAINT_KERNEL == FUNCTION_KERNEL && (int)PAINT_JIT == FUNCTION_JIT &&
                   (int)PAINT_MARKER == FUNCTION_MARKER,
               "a function's kind is its paint");

const struct swatch palette[PAINT_COUNT] = {
    [PAINT_PROGRAM] = {"program", 0xf58f3c, DARK_INK},
    [PAINT_LIBRARY] = {"library", 0x66b2f0, DARK_INK},
    [PAINT_KERNEL] = {"kernel", 0x5e35b1, WHITE},
    [PAINT_JIT] = {"JIT", 0x0b5d3b, WHITE},
    [PAINT_MARKER] = {"not a function", 0xcfd3da, DARK_INK},
    [PAINT_INLINED] = {"inlined", 0xfde68a, DARK_INK},
    [PAINT_GREW] = {"grew", 0xf4683c, DARK_INK},
    [PAINT_SHRANK] = {"shrank", 0x4c9ff0, DARK_INK},
    [PAINT_NOISE] = {"within noise", 0xdfe1e6, DARK_INK},
    [PAINT_NEW] = {"new", 0xa3230f, WHITE},
    [PAINT_GONE] = {"gone", 0x17479e, WHITE},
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

uint32_t palette_shade(enum paint paint, const char *name)
{
    uint64_t shade = hash_bytes(name, strlen(name)) % SHADES;
    return palette_mix(palette[paint].fill, WHITE, (double)shade * SHADE_STEP);
}
