/* Memory dumps, hex listings and serial logs. */
#include "formats/dump/recovery.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = file_holding(data, size);
    CLEANUP(dump_deinit) struct dump dump = {0};
    struct recovery recovery = {0};
    if (succeeded(dump_read(&dump, fd)))
        succeeded(recovery_make(&recovery, &dump, &(struct recovery_options){.name = "input"}));
    buffer_deinit(&recovery.recording);
    return 0;
}
