/* Saves a ring whose file another program has cut, written over, removed or moved. */
#ifndef FORMATS_RING_RESCUE_H
#define FORMATS_RING_RESCUE_H

#include "formats/ring/write/store.h"

/* If the file is no longer as we left it, writes again what memory still holds. What another
 * program wrote there is left alone, and the ring goes on in a file with no name. */
struct error *rescue_contents(struct store *store) MUST_USE;

/* For a ring that is closed: if its path no longer leads to it, finds or makes one that does, and
 * makes that the store's name. */
struct error *rescue_name(struct store *store) MUST_USE;

#endif
