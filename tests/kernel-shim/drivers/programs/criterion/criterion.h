/* As much of Criterion as the drivers' tests use, for a machine that has none. The tests run one
 * after the other before main(), and the first failure ends the program. */
#ifndef TESTS_KERNEL_SHIM_PROGRAMS_CRITERION_H
#define TESTS_KERNEL_SHIM_PROGRAMS_CRITERION_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define Test(suite, name) __attribute__((constructor)) static void suite##_##name(void)

#define cr_assert_fail(...)                                                                        \
    (printf("%s:%d: ", __FILE__, __LINE__), printf("failed: " __VA_ARGS__), exit(1))

#define cr_assert(condition, ...)        ((condition) ? (void)0 : cr_assert_fail(__VA_ARGS__))
#define cr_assert_not(condition, ...)    cr_assert(!(condition), __VA_ARGS__)
#define cr_assert_eq(a, b, ...)          cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_float_eq(a, b, margin) cr_assert(__builtin_fabs((a) - (b)) <= (margin))

#endif
