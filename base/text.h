/* Text of unknown origin: checking its UTF-8 and making it safe to show. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

/* The length of the valid UTF-8 character at `text`, whose value goes to `code`; 0 if none. */
size_t text_decode_utf8(const char *text, size_t size, uint32_t *code);

/* Whether the text is valid UTF-8 that a terminal or an XML parser takes as plain text. */
bool text_is_printable(const char *text, size_t size);

/* Appends the text with each byte that is not printable written as \xNN, so that different
 * texts stay different. */
void text_append_printable(struct buffer *out, const char *text, size_t size);

/* Appends two lower-case digits for each byte. */
void text_append_hex(struct buffer *out, const void *bytes, size_t size);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* What follows the last slash. */
const char *text_base_name(const char *path);

/* Appends the path without its empty parts, each "." and each "folder/..". That is for comparing
 * paths: where the folder is a symbolic link, the result is not the same file. */
void text_append_plain_path(struct buffer *out, const char *path);

/* How many insertions, deletions and replacements turn one word into the other. Ignores case. */
size_t text_distance(const char *a, const char *b);

#endif
