/* Memory for the writer thread that is not the program's. Many crashes happen inside malloc, with
 * its lock held or its heap damaged, and the writer thread must still store them.
 *
 * The linker sends the library's calls of malloc and its kin here (--wrap). On any other thread,
 * and for what libc allocated itself, they go on to the program's. */
#ifndef SAMPLER_LIBRARY_HEAP_H
#define SAMPLER_LIBRARY_HEAP_H

/* Gives an empty heap to the calling thread. Whatever an earlier owner had from it is gone. */
void heap_take_over(void);

#endif
