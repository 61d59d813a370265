/* pprof's profiles, and the compression that any input may have. */
#include "formats/import/pprof.h"

#include "formats/import/expander.h"
#include "symbolizer/names/demangle.h"
#include "tests/fuzz/target.h"

#define MAX_BYTES (1u << 20)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct expander *expander = expander_new(data, size);
    struct cursor in = cursor_over(data, size);
    while (expander && cursor_has_more(&in) && bytes.size < MAX_BYTES &&
           expander_step(expander, &in, &bytes, MAX_BYTES))
        continue;
    if (!expander)
        buffer_append(&bytes, data, size);
    expander_free(expander);

    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    pprof_detect(&bytes);
    if (succeeded(pprof_read(&profile, "input", &bytes, name_demangle, NULL)))
        show_profile(&profile);
    return 0;
}
