/* Calls that take a path, and the attributes of files. */
#include <kernel.h>
#include <sys/statfs.h>
#include <unistd.h>

#define PLACE(folder, path) host_folder(folder), SIZED(path)

WASI(path_unlink_file)(int folder, const char *path, size_t size);
WASI(path_remove_directory)(int folder, const char *path, size_t size);
WASI(path_rename)(int folder, const char *path, size_t size, int new_folder, const char *new, size_t new_size);
WASI(path_link)(int folder, int follow, const char *path, size_t size, int new_folder, const char *new, size_t new_size);
WASI(path_symlink)(const char *target, size_t target_size, int folder, const char *path, size_t size);
WASI(path_readlink)(int folder, const char *path, size_t size, char *out, size_t room, size_t *used);
WASI(path_filestat_set_times)(int folder, int follow, const char *path, size_t size, long long, long long, int which);
WASI(fd_filestat_set_times)(int fd, long long accessed, long long modified, int which);
HOST(disk)(long long *sizes);
SYSCALL(ftruncate64, int fd, unsigned low, unsigned high);

SYSCALL(openat, int folder, const char *path, int flags, int mode) {
  /* The host takes wasi-libc's flags. */
  static const int translated[][2] = {
      {O_APPEND, 1},     {O_NONBLOCK, 4},    {O_CREAT, 1 << 12},   {O_DIRECTORY, 2 << 12},
      {O_EXCL, 4 << 12}, {O_TRUNC, 8 << 12}, {O_NOFOLLOW, 1 << 24},
  };
  if ((flags & O_TMPFILE) == O_TMPFILE) return -EOPNOTSUPP;
  int theirs = ((flags & 3) != O_WRONLY) << 26 | ((flags & 3) != O_RDONLY) << 28;
  for (size_t i = 0; i < sizeof translated / sizeof *translated; i++)
    if (flags & translated[i][0]) theirs |= translated[i][1];
  return __new_fd(from_host(host_open(PLACE(folder, path), theirs, mode & 07777)), flags & O_CLOEXEC);
}

/* In place of musl's, which would go through statx. */
int __fstatat(int folder, const char *path, struct stat *out, int flags) {
  struct {
    uint64_t device, inode, links;
    uint32_t mode, uid, gid;
    uint64_t special, size;
    int32_t block_size;
    int64_t blocks;
    struct timespec times[3];
  } given = {0};
  void *place = &given;
  int open = flags & AT_EMPTY_PATH && !*path && folder != AT_FDCWD;
  long error = from_host(open ? host_fstat(folder, place) : host_stat(PLACE(folder, path), !(flags & AT_SYMLINK_NOFOLLOW), place));
  if (error) return errno = -error, -1;
  *out = (struct stat){
      .st_dev = given.device, .st_ino = given.inode,   .st_nlink = given.links,        .st_mode = given.mode,
      .st_uid = given.uid,    .st_gid = given.gid,     .st_blksize = given.block_size, .st_blocks = given.blocks,
      .st_size = given.size,  .st_atim = given.times[0], .st_mtim = given.times[1],    .st_ctim = given.times[2],
  };
  return 0;
}
weak_alias(__fstatat, fstatat);

SYSCALL(faccessat, int folder, const char *path, int mode) { return from_host(host_access(PLACE(folder, path), mode)); }

SYSCALL(faccessat2, int folder, const char *path, int mode, int flags) {
  struct stat link;
  if (flags & AT_SYMLINK_NOFOLLOW && !fstatat(folder, path, &link, flags) && S_ISLNK(link.st_mode)) return 0;
  return __call_faccessat(folder, path, mode);
}

SYSCALL(mkdirat, int folder, const char *path, int mode) { return from_host(host_mkdir(PLACE(folder, path), mode)); }

SYSCALL(mknodat, int folder, const char *path, int mode) {
  return S_ISFIFO(mode) ? from_host(host_mkfifo(PLACE(folder, path), mode & 07777)) : -EPERM;
}

SYSCALL(fchmodat, int folder, const char *path, int mode) { return from_host(host_chmod(PLACE(folder, path), mode & 07777)); }
SYSCALL(fchmod, int fd, int mode) { return from_host(host_fchmod(fd, mode & 07777)); }
SYSCALL(fchown, int fd, unsigned uid, unsigned gid) { return from_host(host_fchown(fd, uid, gid)); }

SYSCALL(fchownat, int folder, const char *path, unsigned uid, unsigned gid, int flags) {
  return from_host(host_chown(PLACE(folder, path), uid, gid, !(flags & AT_SYMLINK_NOFOLLOW)));
}

SYSCALL(chdir, const char *path) { return from_host(host_chdir(PLACE(AT_FDCWD, path))); }
SYSCALL(fchdir, int fd) { return from_host(host_chdir(PLACE(fd, "."))); }
SYSCALL(umask, int mask) { return host_umask(mask); }

SYSCALL(getcwd, char *out, size_t room) {
  long size = from_host(host_getcwd(out, room));
  return size < 0 ? size : size + 1;
}

SYSCALL(unlinkat, int folder, const char *path, int flags) {
  if (flags & AT_REMOVEDIR) return from_wasi(wasi_path_remove_directory(PLACE(folder, path)));
  return from_wasi(wasi_path_unlink_file(PLACE(folder, path)));
}

SYSCALL(renameat2, int folder, const char *path, int new_folder, const char *new, int flags) {
  return flags ? -EINVAL : from_wasi(wasi_path_rename(PLACE(folder, path), PLACE(new_folder, new)));
}

SYSCALL(linkat, int folder, const char *path, int new_folder, const char *new, int flags) {
  return from_wasi(wasi_path_link(host_folder(folder), !!(flags & AT_SYMLINK_FOLLOW), SIZED(path), PLACE(new_folder, new)));
}

SYSCALL(symlinkat, const char *target, int folder, const char *path) {
  return from_wasi(wasi_path_symlink(SIZED(target), PLACE(folder, path)));
}

SYSCALL(readlinkat, int folder, const char *path, char *out, size_t room) {
  size_t size;
  return from_wasi(wasi_path_readlink(PLACE(folder, path), out, room, &size)) ?: size;
}

SYSCALL(truncate64, const char *path, unsigned low, unsigned high) {
  long fd = __call_openat(AT_FDCWD, path, O_WRONLY, 0);
  if (fd < 0) return fd;
  long error = __call_ftruncate64(fd, low, high);
  __call_close(fd);
  return error;
}

/* Each time is two 64-bit numbers. */
SYSCALL(utimensat_time64, int folder, const char *path, const long long times[2][2], int flags) {
  enum { GIVEN = 1, NOW = 2 };
  long long at[2] = {0};
  int which = 0;
  for (int i = 0; i < 2; i++) {
    long fraction = times ? times[i][1] : UTIME_NOW;
    if (fraction == UTIME_OMIT) continue;
    which |= (fraction == UTIME_NOW ? NOW : GIVEN) << 2 * i;
    if (fraction != UTIME_NOW) at[i] = times[i][0] * BILLION + fraction;
  }
  if (!path) return from_wasi(wasi_fd_filestat_set_times(folder, at[0], at[1], which));
  int follow = !(flags & AT_SYMLINK_NOFOLLOW);
  return from_wasi(wasi_path_filestat_set_times(host_folder(folder), follow, SIZED(path), at[0], at[1], which));
}

static long describe_disk(struct statfs *out) {
  enum { BLOCK = 4096, BYTES = 0, BYTES_USED, FILES, FILES_USED };
  long long disk[4];
  host_disk(disk);
  *out = (struct statfs){.f_bsize = BLOCK, .f_frsize = BLOCK, .f_namelen = 255};
  out->f_blocks = disk[BYTES] / BLOCK, out->f_bfree = out->f_bavail = (disk[BYTES] - disk[BYTES_USED]) / BLOCK;
  out->f_files = disk[FILES], out->f_ffree = disk[FILES] - disk[FILES_USED];
  return 0;
}

SYSCALL(statfs64, const char *path, size_t size, struct statfs *out) {
  return __call_faccessat(AT_FDCWD, path, F_OK) ?: describe_disk(out);
}

SYSCALL(fstatfs64, int fd, size_t size, struct statfs *out) {
  return __call_fcntl64(fd, F_GETFD, 0) < 0 ? -EBADF : describe_disk(out);
}
