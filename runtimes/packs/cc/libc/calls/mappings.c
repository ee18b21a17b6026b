/* mmap. A mapping is a block of the heap. One of a file is a copy, which if it is shared is written back by msync,
   munmap and exit. */
#include <kernel.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include "lock.h"

enum { PAGE = 4096 };
void *__libc_aligned(size_t alignment, size_t size);

typedef struct mapping {
  struct mapping *next;
  char *start;
  size_t size, bytes_of_file;
  int fd; /* -1 unless it is written back */
  off_t offset;
} mapping;
static mapping *mappings;
static volatile int lock[1];

static long write_back(const mapping *map) {
  return map->fd >= 0 && pwrite(map->fd, map->start, map->bytes_of_file, map->offset) < 0 ? -errno : 0;
}

static void write_back_all(void) {
  for (mapping *map = mappings; map; map = map->next) write_back(map);
}

static long fill(mapping *map, int fd, int written_back) {
  static int registered;
  if (written_back && (__call_fcntl64(fd, F_GETFL, 0) & O_ACCMODE) != O_RDWR) return -EACCES;
  ssize_t size = pread(fd, map->start, map->size, map->offset);
  if (size < 0) return errno == ESPIPE || errno == EISDIR ? -ENODEV : -errno;
  map->bytes_of_file = size;
  if (!written_back) return 0;
  if (!registered++) atexit(write_back_all);
  return (map->fd = __call_fcntl64(fd, F_DUPFD_CLOEXEC, 256)) < 0 ? map->fd : 0;
}

SYSCALL(mmap2, void *address, size_t size, int protection, int flags, int fd, unsigned long page) {
  if (!size) return -EINVAL;
  if (flags & MAP_FIXED) return -ENOMEM;
  size = (size + PAGE - 1) & -PAGE;
  char *start = __libc_aligned(PAGE, size + sizeof(mapping));
  if (!start) return -ENOMEM;
  mapping *map = (mapping *)(start + size);
  *map = (mapping){.start = memset(start, 0, size), .size = size, .fd = -1, .offset = (off_t)page * PAGE};
  long error = flags & MAP_ANONYMOUS ? 0 : fill(map, fd, flags & MAP_SHARED && protection & PROT_WRITE);
  if (error) return __libc_free(start), error;
  LOCK(lock);
  map->next = mappings, mappings = map;
  UNLOCK(lock);
  return (long)start;
}

/* A part of a mapping cannot be given back by itself, so it stays. */
SYSCALL(munmap, char *start, size_t size) {
  if ((uintptr_t)start % PAGE || !size) return -EINVAL;
  LOCK(lock);
  for (mapping **link = &mappings, *map; (map = *link); link = &map->next) {
    if (start < map->start || start >= map->start + map->size) continue;
    write_back(map);
    if (start == map->start && size > map->size - PAGE) {
      *link = map->next;
      if (map->fd >= 0) __call_close(map->fd);
      __libc_free(start);
    }
    break;
  }
  UNLOCK(lock);
  return 0;
}

SYSCALL(msync, char *start, size_t size, int flags) {
  long result = -ENOMEM;
  LOCK(lock);
  for (mapping *map = mappings; map; map = map->next)
    if (start >= map->start && start < map->start + map->size) result = write_back(map);
  UNLOCK(lock);
  return result;
}

/* All of the memory can be read and written, and none can be run. */
SYSCALL(mprotect, void *start, size_t size, int protection) {
  return protection == (PROT_READ | PROT_WRITE) ? 0 : -ENOSYS;
}

SYSCALL(madvise, void *start, size_t size, int advice) { return advice <= MADV_WILLNEED ? 0 : -EINVAL; }
