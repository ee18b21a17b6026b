/* malloc is dlmalloc. The names are weak, so that a program may have its own. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include "lock.h"

enum { PAGE = 1 << 16 };

void *__more_memory(intptr_t size) {
  size_t before = size < 0 ? SIZE_MAX : __builtin_wasm_memory_grow(0, ((size_t)size + PAGE - 1) / PAGE);
  return before == SIZE_MAX ? (errno = ENOMEM, (void *)-1) : (void *)(before * PAGE);
}
weak_alias(__more_memory, sbrk);

static _Noreturn void report_misuse(void) {
  fputs("free(): double free, invalid pointer or corruption\n", stderr);
  abort();
}

#define USE_DL_PREFIX 1
#define DLMALLOC_EXPORT static
#define MORECORE __more_memory
#define MORECORE_CANNOT_TRIM 1
#define HAVE_MMAP 0
#define MALLOC_ALIGNMENT 16
#define DEFAULT_GRANULARITY ((size_t)4 * PAGE)
#define malloc_getpagesize PAGE
#define LACKS_TIME_H 1
#define NO_MALLINFO 1
#define NO_MALLOC_STATS 1
#define USAGE_ERROR_ACTION(state, block) report_misuse()
#define CORRUPTION_ERROR_ACTION(state) report_misuse()
#include <dlmalloc.c>

static volatile int lock[1];
#define LOCKED(call)       \
  ({                       \
    LOCK(lock);            \
    void *block = (call);  \
    UNLOCK(lock);          \
    block;                 \
  })

void *__libc_malloc(size_t size) { return LOCKED(dlmalloc(size)); }
void *__libc_calloc(size_t count, size_t size) { return LOCKED(dlcalloc(count, size)); }
void *__libc_realloc(void *old, size_t size) { return LOCKED(old && !size ? (dlfree(old), NULL) : dlrealloc(old, size)); }
void *__libc_aligned(size_t alignment, size_t size) { return LOCKED(dlmemalign(alignment, size)); }
void __libc_free(void *old) { LOCKED((dlfree(old), NULL)); }
static size_t usable_size(void *block) { return dlmalloc_usable_size(block); }

weak_alias(__libc_malloc, malloc);
weak_alias(__libc_calloc, calloc);
weak_alias(__libc_realloc, realloc);
weak_alias(__libc_aligned, aligned_alloc);
weak_alias(__libc_free, free);
weak_alias(usable_size, malloc_usable_size);
