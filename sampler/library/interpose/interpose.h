/* The functions of libc that the library takes the place of. Until a recording begins, each does
 * just what libc's does. sampler/library/exports.map lists them. */
#ifndef SAMPLER_LIBRARY_INTERPOSE_INTERPOSE_H
#define SAMPLER_LIBRARY_INTERPOSE_INTERPOSE_H

/* Weak, so that a static program still links if it has another definition. */
#define INTERPOSED __attribute__((visibility("default"), weak))

#endif
