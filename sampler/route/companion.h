/* Finds a file that was built or installed with the command, wherever that was. */
#ifndef SAMPLER_ROUTE_COMPANION_H
#define SAMPLER_ROUTE_COMPANION_H

/* The command's own folder, for the caller to free; or NULL. */
char *companion_home(void);

/* `folders` are relative to that, and end with NULL. The caller frees the path, which is NULL if
 * none of them has the file. */
char *companion_find(const char *name, const char *const *folders);

#endif
