/* What the files of calls/ share. Each does some of Linux's system calls, on WASI and the "shoal" import module.
   As in Linux, a call returns its result or an errno negated. */
#ifndef KERNEL_H
#define KERNEL_H
#include <fcntl.h>
#include <shoal.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>

#define SYSCALL(name, ...) long __call_##name(__VA_ARGS__)
#define WASI(name) __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) int wasi_##name
#define SIZED(path) path, strlen(path)
#define WIDE(name) ((long long)((uint64_t)name##_high << 32 | name##_low))

enum { BILLION = 1000000000, MOST_FDS = 1024, FIRST_THREAD = 1 };

int __linux_errno(int wasi_errno);
static inline long from_wasi(int error) { return error ? -__linux_errno(error) : 0; }
static inline long from_host(int result) { return result < 0 ? -__linux_errno(-result) : result; }
static inline int host_folder(int fd) { return fd == AT_FDCWD ? -2 : fd; }

/* A span that is too long to count in nanoseconds is for ever, in effect. */
static inline long long nanoseconds(const struct timespec *span) {
  return span->tv_sec < INT32_MAX * 2LL ? span->tv_sec * BILLION + span->tv_nsec : INT64_MAX / 2;
}

/* What Linux keeps for each descriptor, and the host does not. */
enum { FD_OURS = 1, FD_CLOSE_ON_EXEC = 2, FD_LISTED = 4 };
extern unsigned char __fd_flags[MOST_FDS];
long __new_fd(long fd, int flags);

/* A signal that arrives in a host call is handled after it, so that its handler may jump out.
   __handle_signals says whether the call is to go on; it is linked only if the program has any use for signals. */
extern _Thread_local volatile int __in_host_call;
weak int __handle_signals(int restartable);

#define INTERRUPTIBLE(restartable, convert, call)                                   \
  ({                                                                                \
    long outcome;                                                                   \
    int again;                                                                      \
    do {                                                                            \
      __in_host_call = 1;                                                           \
      int raw = call;                                                               \
      __in_host_call = 0;                                                           \
      outcome = convert(raw);                                                       \
      again = __handle_signals && __handle_signals(restartable);                    \
    } while (again && outcome == -EINTR);                                           \
    outcome;                                                                        \
  })

HOST(thread_wait)(const volatile void *key, long long timeout_ns);
HOST(thread_wake)(const volatile void *key, int how_many);
WASI(fd_write)(int fd, const struct iovec *parts, int count, size_t *written);
WASI(clock_time_get)(int clock, uint64_t precision, long long *out);

SYSCALL(close, int fd);
SYSCALL(fcntl64, int fd, int command, unsigned long argument);
SYSCALL(openat, int folder, const char *path, int flags, int mode);
#endif
