/* The end of one thread. Linux would release the lock of the list of threads, which it holds. */
#include <kernel.h>
#include "pthread_impl.h"

HOST(thread_exit)(void);

SYSCALL(exit, int status) {
  __thread_list_lock = 0;
  host_thread_wake(&__thread_list_lock, INT32_MAX);
  for (;;) host_thread_exit();
}
