/* What musl's locks wait on. */
#include <kernel.h>
#include "futex.h"

WASI(sched_yield)(void);

SYSCALL(futex_time64, volatile int *word, int operation, int value, const struct timespec *timeout) {
  long long span;
  switch (operation & 127) {
  case FUTEX_WAIT:
    span = timeout ? nanoseconds(timeout) : -1;
    /* No other thread has a turn between the comparison and the wait, since nothing is called between them. */
    long result = INTERRUPTIBLE(!timeout, from_host, *word == value ? host_thread_wait(word, span) : 2);
    return result == 2 ? -EAGAIN : result == 1 ? -ETIMEDOUT : result;
  case FUTEX_WAKE: return from_host(host_thread_wake(word, value));
  /* Its waiters could be moved to the other word, but waking them does no harm. */
  case FUTEX_REQUEUE: return from_host(host_thread_wake(word, INT32_MAX));
  }
  return -ENOSYS;
}

SYSCALL(futex, volatile int *word, int operation, int value, const long timeout[2]) {
  int timed = timeout && (operation & 127) == FUTEX_WAIT;
  return __call_futex_time64(word, operation, value, timed ? &(struct timespec){timeout[0], timeout[1]} : NULL);
}

SYSCALL(sched_yield, void) { return INTERRUPTIBLE(0, from_wasi, wasi_sched_yield()); }
