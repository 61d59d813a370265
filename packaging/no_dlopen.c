/* Stands in for what loads libraries in the static build, which cannot share a process with another
 * glibc. */
#include <pwd.h>
#include <stdio.h>
#include <string.h>

void *__wrap_dlopen(const char *path, int flags);
struct passwd *__wrap_getpwnam(const char *name);

void *__wrap_dlopen(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}

struct passwd *__wrap_getpwnam(const char *name)
{
    FILE *users = fopen("/etc/passwd", "re");
    if (!users)
        return NULL;
    struct passwd *entry;
    while ((entry = fgetpwent(users)) && strcmp(entry->pw_name, name) != 0)
        continue;
    fclose(users);
    return entry;
}
