/* Criterion counts a test that calls exit(0) halfway as passed. Test programs are linked with
 * --wrap=exit, so that such a call, by the test or by the code under test, fails it. */
#include <stdio.h>
#include <stdlib.h>

void __wrap_exit(int status); /* NOLINT: the linker chooses the name */

void __wrap_exit(int status) /* NOLINT */
{
    fprintf(stderr, "exit(%d) was called during a test\n", status);
    abort();
}
