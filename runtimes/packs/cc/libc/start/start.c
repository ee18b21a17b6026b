/* Where a program begins. */
#include <kernel.h>
#include <stdlib.h>
#include <unistd.h>
#include "pthread_impl.h"

WASI(args_sizes_get)(size_t *count, size_t *size);
WASI(args_get)(char **list, char *text);
WASI(environ_sizes_get)(size_t *count, size_t *size);
WASI(environ_get)(char **list, char *text);
void __wasm_call_ctors(void);
int __main_void(void);
weak void __catch_all(void (*program)(void)); /* in a C++ program */

_Thread_local uintptr_t __thread_pointer;
_Thread_local volatile int __in_host_call;
volatile int __thread_list_lock;
int __argc;
char **__argv;

static void run(void) {
  __wasm_call_ctors();
  exit(__main_void());
}

EXPORT("shoal_main") int __start(void) {
  static struct pthread first;
  static size_t no_auxiliary_vector[2];
  __thread_pointer = (uintptr_t)&first;
  first.self = first.next = first.prev = &first;
  first.detach_state = DT_JOINABLE;
  first.tid = FIRST_THREAD;
  first.locale = &libc.global_locale;
  first.robust_list.head = &first.robust_list.head;
  libc.can_do_threads = 1;
  libc.auxv = no_auxiliary_vector;
  libc.page_size = 4096;
  libc.tls_size = (__builtin_wasm_tls_size() + __builtin_wasm_tls_align() + sizeof first + 31) & -16;

  /* These go on the stack, as in Linux, so that a small program needs no malloc. */
  size_t count, size, variables, variables_size;
  wasi_args_sizes_get(&count, &size);
  wasi_environ_sizes_get(&variables, &variables_size);
  char *strings[count + variables + 2], text[size + variables_size + 1];
  __argc = count, __argv = strings, __environ = strings + count + 1;
  wasi_args_get(__argv, text);
  wasi_environ_get(__environ, text + size);
  __argv[count] = __environ[variables] = NULL;
  __progname = __progname_full = __argv[0];
  for (char *at = __progname_full; *at; at++)
    if (*at == '/') __progname = at + 1;

  if (__catch_all) __catch_all(run);
  else run();
  return 0;
}
