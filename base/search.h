/* Binary search. Needs no libc, and is inlined, so a signal handler may use it. */
#ifndef BASE_SEARCH_H
#define BASE_SEARCH_H

#include <stddef.h>

/* How many of `count` items meet `condition`, an expression in the variable `index`. Those that
 * meet it must all come before those that do not. */
#define SEARCH_COUNT_WHILE(index, count, condition)                                                \
    ({                                                                                             \
        size_t low_ = 0, high_ = (count);                                                          \
        while (low_ < high_) {                                                                     \
            size_t index = low_ + (high_ - low_) / 2;                                              \
            if (condition)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

/* How many items of a VEC, which is sorted by `member`, are at or before `key`. */
#define SEARCH_COUNT_UP_TO(v, member, key)                                                         \
    SEARCH_COUNT_WHILE(at_, (v)->count, (v)->items[at_].member <= (key))

/* A pointer to the last of those items, or NULL if there is none. */
#define SEARCH_LAST_UP_TO(v, member, key)                                                          \
    ({                                                                                             \
        size_t found_ = SEARCH_COUNT_UP_TO(v, member, key);                                        \
        found_ ? &(v)->items[found_ - 1] : NULL;                                                   \
    })

#endif
