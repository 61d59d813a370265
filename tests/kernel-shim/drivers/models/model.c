/* What all the models share. */
#include "tests/kernel-shim/drivers/models/model.h"

#include <criterion/criterion.h>

#include "base/alloc.h"
#include "tests/support/random.h"

struct model_world world;

void model_access(bool writes)
{
    void (*interruption)(void) = world.during_access;
    world.during_access = NULL;
    if (interruption)
        interruption();
    world.writes += writes;
}

uint64_t model_noise(void)
{
    return random_next(&world.seed);
}

void model_reject(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    cr_assert_fail("on CPU %u of variant %u: %s", world.cpu, world.variant, text);
    abort();
}
