/* Makes the table of formats/firmware/freestanding/rules.h, and writes it into the firmware. */
#ifndef UNWIND_FIRMWARE_TABLE_H
#define UNWIND_FIRMWARE_TABLE_H

#include "base/buffer.h"
#include "unwind/firmware/image.h"

struct firmware_table {
    struct buffer bytes;
    size_t functions, functions_without_rules;
    size_t rules_left_out; /* the rarest, where there are more kinds than the table can number */
    /* If not 0, code without CFI got no rules for lack of room, and reserving this much helps. */
    size_t bytes_for_derived;
};

void firmware_table_init(struct firmware_table *table, const struct firmware_image *image);
void firmware_table_deinit(struct firmware_table *table);

#define AUTO_FIRMWARE_TABLE CLEANUP(firmware_table_deinit)

/* Fails, with the way out, unless the firmware reserves room for the table and has CFI. */
struct error *firmware_table_check(const struct firmware_table *table,
                                   const struct firmware_image *image) MUST_USE;

/* Replaces the image's file with one that differs only in the reserved bytes. */
struct error *firmware_table_write(const struct firmware_table *table,
                                   const struct firmware_image *image) MUST_USE;

#endif
