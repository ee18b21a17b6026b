/* A guest's stack cannot be copied. Programs that fork only now and then are still of use, so they link. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

pid_t fork(void) {
  static int has_said;
  if (!has_said++) fputs("shoal: a compiled program cannot fork; use posix_spawn, system, popen or threads\n", stderr);
  errno = ENOSYS;
  return -1;
}
weak_alias(fork, vfork);

int pthread_atfork(void (*before)(void), void (*parent)(void), void (*child)(void)) { return 0; }
