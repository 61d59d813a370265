/* Names for the addresses of one ELF file, apart from any recording. */
#ifndef SYMBOLIZER_LOOKUP_H
#define SYMBOLIZER_LOOKUP_H

#include "symbolizer/frame.h"
#include "symbolizer/symbolizer.h"

struct lookup;

/* `options` must outlive the lookup. */
struct error *lookup_open(const char *path, const struct symbolizer_options *options,
                          struct lookup **lookup) MUST_USE;
void lookup_close(struct lookup *lookup); /* NULL is allowed */

/* Many addresses at once cost far less than one at a time. Fails if a file was rewritten. */
struct error *lookup_prepare(struct lookup *lookup, const uint64_t *addresses,
                             size_t count) MUST_USE;

/* At least one frame, valid until the next call. Its functions are demangled and never NULL; they
 * and its files are printable, and equal texts are the same pointer. */
struct frame_chain lookup_frames(struct lookup *lookup, uint64_t address);

#endif
