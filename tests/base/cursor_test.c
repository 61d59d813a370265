/* The byte cursor, and binary search. */
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/search.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

#define OVER(text) cursor_over(text, sizeof(text) - 1)

Test(cursor, numbers_are_read_in_either_byte_order)
{
    struct cursor little = OVER("\x01\x02\x03\xfe\xff"), big = little;
    big.big_endian = true;
    cr_assert_eq(cursor_number(&little, 3), 0x030201);
    cr_assert_eq(cursor_signed_number(&little, 2), -2);
    cr_assert_eq(cursor_number(&big, 3), 0x010203);
    cr_assert_eq(cursor_signed_number(&big, 2), -257);
    cr_assert(!little.failed && !cursor_has_more(&little));
}

Test(cursor, varints_are_read_as_written_and_may_be_padded)
{
    uint64_t seed = 1;
    for (unsigned bits = 0; bits < 64; bits++) {
        AUTO_BUFFER struct buffer bytes = {0};
        uint64_t value = random_next(&seed) >> bits;
        buffer_append_varint(&bytes, value);
        struct cursor whole = cursor_over(bytes.data, bytes.size);
        struct cursor cut = cursor_over(bytes.data, bytes.size - 1);
        cr_assert(cursor_varint(&whole) == value && !whole.failed && !cursor_left(&whole));
        cr_assert(cursor_varint(&cut) == 0 && cut.failed);
    }
    struct cursor cursor = OVER("\x85\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00\x80\x7f\x03");
    cr_assert_eq(cursor_varint(&cursor), 5);
    cr_assert_eq(cursor_signed_varint(&cursor), -128);
    cr_assert_eq((int64_t)cursor_zigzag(&cursor), -2);
}

Test(cursor, nothing_past_the_end_is_read_and_a_failure_lasts)
{
    struct cursor cursor = OVER("ab\0cdef");
    cr_assert_str_eq(cursor_string(&cursor), "ab");
    struct cursor part = cursor_take(&cursor, 2);
    cr_assert_eq(cursor_offset(&part), 3);
    cr_assert(cursor_number(&part, 3) == 0 && part.failed && !cursor_skip(&part, 0));
    cr_assert_str_eq(cursor_string(&cursor), "");
    cr_assert(cursor.failed && cursor_take(&cursor, 0).failed);
    cr_assert(cursor_at("abc", 3, UINT64_MAX, false).failed);
    cr_assert_not(cursor_over(NULL, 0).failed);
}

Test(search, counts_the_items_at_or_before_a_key)
{
    struct item {
        int key;
    } items[] = {{1}, {3}, {3}, {3}, {7}, {8}};
    struct {
        struct item *items;
        size_t count;
    } sorted = {items, 0};
    for (; sorted.count <= COUNT_OF(items); sorted.count++) {
        for (int wanted = 0; wanted < 10; wanted++) {
            size_t expected = 0;
            while (expected < sorted.count && items[expected].key <= wanted)
                expected++;
            cr_assert_eq(SEARCH_COUNT_UP_TO(&sorted, key, wanted), expected);
            cr_assert_eq(SEARCH_LAST_UP_TO(&sorted, key, wanted),
                         expected ? &items[expected - 1] : NULL);
        }
    }
}
