/* Calls on an open descriptor. */
#include <dirent.h>
#include <kernel.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { HOST_APPEND = 1, HOST_NONBLOCK = 4, MAY_READ = 1 << 1 | 1 << 14, MAY_WRITE = 1 << 6, UNLOCKED = 2 };
typedef struct {
  uint8_t type;
  uint16_t flags;
  uint64_t rights, inherited_rights;
} description;

WASI(fd_read)(int fd, const struct iovec *parts, int count, size_t *size);
WASI(fd_pread)(int fd, const struct iovec *parts, int count, long long offset, size_t *size);
WASI(fd_pwrite)(int fd, const struct iovec *parts, int count, long long offset, size_t *size);
WASI(fd_seek)(int fd, long long offset, int whence, long long *out);
WASI(fd_close)(int fd);
WASI(fd_sync)(int fd);
WASI(fd_allocate)(int fd, long long offset, long long size);
WASI(fd_fdstat_get)(int fd, description *out);
WASI(fd_fdstat_set_flags)(int fd, int flags);
WASI(fd_filestat_set_size)(int fd, long long size);
WASI(fd_readdir)(int fd, void *out, size_t room, uint64_t cookie, size_t *size);

unsigned char __fd_flags[MOST_FDS];
static unsigned listed[MOST_FDS]; /* how many of a folder's entries have been read */

long __new_fd(long fd, int flags) {
  if (fd >= 0 && fd < MOST_FDS) __fd_flags[fd] = FD_OURS | (flags & O_CLOEXEC ? FD_CLOSE_ON_EXEC : 0), listed[fd] = 0;
  if (fd >= 0 && flags & O_NONBLOCK) wasi_fd_fdstat_set_flags(fd, HOST_NONBLOCK | (flags & O_APPEND ? HOST_APPEND : 0));
  return fd;
}

SYSCALL(readv, int fd, const struct iovec *parts, int count) {
  size_t size;
  return INTERRUPTIBLE(1, from_wasi, wasi_fd_read(fd, parts, count, &size)) ?: size;
}

SYSCALL(writev, int fd, const struct iovec *parts, int count) {
  size_t size;
  return INTERRUPTIBLE(1, from_wasi, wasi_fd_write(fd, parts, count, &size)) ?: size;
}

SYSCALL(preadv, int fd, const struct iovec *parts, int count, unsigned at_low, unsigned at_high) {
  size_t size;
  return from_wasi(wasi_fd_pread(fd, parts, count, WIDE(at), &size)) ?: size;
}

SYSCALL(pwritev, int fd, const struct iovec *parts, int count, unsigned at_low, unsigned at_high) {
  size_t size;
  return from_wasi(wasi_fd_pwrite(fd, parts, count, WIDE(at), &size)) ?: size;
}

SYSCALL(read, int fd, void *out, size_t size) { return __call_readv(fd, &(struct iovec){out, size}, 1); }
SYSCALL(write, int fd, void *data, size_t size) { return __call_writev(fd, &(struct iovec){data, size}, 1); }

SYSCALL(pread64, int fd, void *out, size_t size, unsigned low, unsigned high) {
  return __call_preadv(fd, &(struct iovec){out, size}, 1, low, high);
}

SYSCALL(pwrite64, int fd, void *data, size_t size, unsigned low, unsigned high) {
  return __call_pwritev(fd, &(struct iovec){data, size}, 1, low, high);
}

SYSCALL(_llseek, int fd, unsigned at_high, unsigned at_low, long long *out, int whence) {
  if ((unsigned)fd >= MOST_FDS || !(__fd_flags[fd] & FD_LISTED)) return from_wasi(wasi_fd_seek(fd, WIDE(at), whence, out));
  *out = listed[fd] = at_low + (whence == SEEK_CUR ? listed[fd] : 0);
  return 0;
}

SYSCALL(close, int fd) {
  if ((unsigned)fd < MOST_FDS) __fd_flags[fd] = 0;
  return from_wasi(wasi_fd_close(fd));
}

SYSCALL(fsync, int fd) { return from_wasi(wasi_fd_sync(fd)); }
SYSCALL(fdatasync, int fd) { return __call_fsync(fd); }
SYSCALL(dup, int fd) { return __new_fd(from_host(host_dup(fd, -1)), 0); }

SYSCALL(dup3, int fd, int target, int flags) {
  if (target < 0 || target >= MOST_FDS) return -EBADF;
  return fd == target ? -EINVAL : __new_fd(from_host(host_dup(fd, target)), flags);
}

SYSCALL(pipe2, int *ends, int flags) {
  long error = from_host(host_pipe(ends));
  if (!error) __new_fd(ends[0], flags), __new_fd(ends[1], flags);
  return error;
}

SYSCALL(ftruncate64, int fd, unsigned size_low, unsigned size_high) {
  return from_wasi(wasi_fd_filestat_set_size(fd, WIDE(size)));
}

SYSCALL(fallocate, int fd, int mode, unsigned at_low, unsigned at_high, unsigned size_low, unsigned size_high) {
  return mode ? -EOPNOTSUPP : from_wasi(wasi_fd_allocate(fd, WIDE(at), WIDE(size)));
}

SYSCALL(flock, int fd, int operation) {
  int kind = operation & LOCK_UN ? UNLOCKED : operation & LOCK_EX ? F_WRLCK : F_RDLCK;
  return INTERRUPTIBLE(1, from_host, host_flock(fd, operation & LOCK_NB ? LOCK_TRY : LOCK_WAIT, kind));
}

static long lock(int fd, int how, struct flock *range) {
  long long start = 0, length = range->l_len;
  struct stat file;
  if (range->l_whence == SEEK_CUR) wasi_fd_seek(fd, 0, SEEK_CUR, &start);
  if (range->l_whence == SEEK_END && !fstat(fd, &file)) start = file.st_size;
  start += range->l_start;
  if (length < 0) start += length, length = -length;
  long result = INTERRUPTIBLE(1, from_host, host_lock(fd, how, range->l_type, start, length));
  if (result >= 0 && how == LOCK_TEST) range->l_type = result;
  return result < 0 ? result : 0;
}

SYSCALL(fcntl64, int fd, int command, unsigned long argument) {
  description open, other;
  long error = fd >= MOST_FDS ? -EBADF : from_wasi(wasi_fd_fdstat_get(fd, &open));
  if (error) return error;
  switch (command) {
  case F_DUPFD:
  case F_DUPFD_CLOEXEC:
    if (argument >= MOST_FDS) return -EINVAL;
    while (argument < MOST_FDS && !wasi_fd_fdstat_get(argument, &other)) argument++;
    return argument == MOST_FDS ? -EMFILE : __call_dup3(fd, argument, command == F_DUPFD ? 0 : O_CLOEXEC);
  case F_GETFD: return __fd_flags[fd] & FD_CLOSE_ON_EXEC ? FD_CLOEXEC : 0;
  case F_SETFD:
    __fd_flags[fd] = (__fd_flags[fd] & ~FD_CLOSE_ON_EXEC) | (argument & FD_CLOEXEC ? FD_CLOSE_ON_EXEC : 0);
    return 0;
  case F_GETFL:
    return (open.rights & MAY_WRITE ? open.rights & MAY_READ ? O_RDWR : O_WRONLY : O_RDONLY) |
           (open.flags & HOST_APPEND ? O_APPEND : 0) | (open.flags & HOST_NONBLOCK ? O_NONBLOCK : 0);
  case F_SETFL:
    return from_wasi(wasi_fd_fdstat_set_flags(
        fd, (argument & O_APPEND ? HOST_APPEND : 0) | (argument & O_NONBLOCK ? HOST_NONBLOCK : 0)));
  case F_GETLK: return lock(fd, LOCK_TEST, (struct flock *)argument);
  case F_SETLK: return lock(fd, LOCK_TRY, (struct flock *)argument);
  case F_SETLKW: return lock(fd, LOCK_WAIT, (struct flock *)argument);
  }
  return -EINVAL;
}

/* Nothing is a terminal. */
SYSCALL(ioctl, int fd, int request, int *argument) {
  long flags = __call_fcntl64(fd, F_GETFL, 0);
  if (flags < 0) return flags;
  if (request == FIONBIO) return __call_fcntl64(fd, F_SETFL, *argument ? flags | O_NONBLOCK : flags & ~O_NONBLOCK);
  if (request == FIOCLEX || request == FIONCLEX) return __call_fcntl64(fd, F_SETFD, request == FIOCLEX);
  return -ENOTTY;
}

SYSCALL(getdents64, int fd, char *out, size_t room) {
  static const unsigned char types[] = {DT_UNKNOWN, DT_BLK, DT_CHR, DT_DIR, DT_REG, DT_SOCK, DT_SOCK, DT_LNK};
  struct {
    uint64_t next, inode;
    uint32_t name_size;
    uint8_t type;
  } given;
  char entries[2048];
  size_t size, used = 0;
  long error = (unsigned)fd >= MOST_FDS ? -EBADF : from_wasi(wasi_fd_readdir(fd, entries, sizeof entries, listed[fd], &size));
  if (error) return error;
  __fd_flags[fd] |= FD_LISTED;
  for (size_t at = 0; at + sizeof given <= size; at += given.name_size) {
    memcpy(&given, entries + at, sizeof given);
    at += sizeof given;
    size_t length = (offsetof(struct dirent, d_name) + given.name_size + 8) & -8;
    if (at + given.name_size > size || used + length > room) return used ?: -EINVAL;
    struct dirent *entry = (struct dirent *)(out + used);
    entry->d_ino = given.inode, entry->d_reclen = length, entry->d_type = types[given.type & 7];
    entry->d_off = listed[fd] = given.next;
    memcpy(entry->d_name, entries + at, given.name_size);
    entry->d_name[given.name_size] = 0;
    used += length;
  }
  return used;
}
