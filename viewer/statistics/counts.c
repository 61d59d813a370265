/* Counts as a reader sees them. */
#include "viewer/statistics/counts.h"

#include <string.h>

#include "formats/export/json.h"

struct units_text counts_text(uint64_t count, unsigned unit)
{
    struct units_text number = units_count(count / unit);
    if (count % unit) {
        size_t length = strlen(number.text);
        length += (size_t)snprintf(number.text + length, sizeof number.text - length, ".%03u",
                                   (unsigned)(count % unit));
        while (number.text[--length] == '0')
            number.text[length] = '\0';
    }
    return number;
}

json_t *counts_json(uint64_t count, unsigned unit)
{
    return count % unit ? json_real((double)count / unit) : json_count(count / unit);
}
