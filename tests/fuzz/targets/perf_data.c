/* perf's own file, up to the recording that is made of it. */
#include "formats/ring/reader.h"
#include "sampler/perf_data/convert.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = file_holding(data, size);
    AUTO_FREE char *ring = NULL;
    size_t ring_size = 0;
    FILE *out = open_memstream(&ring, &ring_size);
    bool was_read = succeeded(perf_data_convert(fd, "input", NULL, NULL, out));
    fclose(out);
    if (!was_read)
        return 0;
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    FUZZ_REQUIRE(succeeded(ring_scan_init(&scan, ring, ring_size)));
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    if (succeeded(ring_read(&profile, &scan, &(struct ring_read_options){.name = "input"})))
        show_profile(&profile);
    return 0;
}
