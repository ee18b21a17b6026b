/* Starting threads, for musl's pthread_create. Each is another instance of the program, over the same memory. */
#include <kernel.h>
#include <stdarg.h>
#include <sys/mman.h>
#include "pthread_impl.h"

HOST(thread_start)(void *argument, void *stack_top, const void *words, int count);
void __wasm_init_tls(void *block);

typedef struct {
  int (*run)(void *);
  void *argument;
  struct pthread *thread;
} beginning;

/* Lays out a thread's own variables, and then its record. */
void *__copy_tls(unsigned char *memory) {
  struct pthread *thread = (struct pthread *)((uintptr_t)(memory + libc.tls_size - sizeof *thread) & -16);
  thread->dtv = (uintptr_t *)(memory + (-(uintptr_t)memory & (__builtin_wasm_tls_align() - 1)));
  return thread;
}

int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...) {
  static int last_id = FIRST_THREAD;
  va_list rest;
  va_start(rest, argument);
  int *id = va_arg(rest, int *);
  beginning *start = (beginning *)(((uintptr_t)stack - sizeof *start) & -16);
  *start = (beginning){run, argument, va_arg(rest, struct pthread *)};
  va_end(rest);
  *id = ++last_id;
  return from_host(host_thread_start(start, start, NULL, 0)) ?: last_id;
}

EXPORT("shoal_use_stack") int __use_stack(void *top) {
  __asm__ volatile(".globaltype __stack_pointer, i32\nlocal.get %0\nglobal.set __stack_pointer" : : "r"(top));
  return 0;
}

static __attribute__((noinline)) int begin(const beginning *start) {
  __thread_pointer = (uintptr_t)start->thread;
  return start->run(start->argument);
}

EXPORT("shoal_thread") int __thread_from_host(const beginning *start) {
  __wasm_init_tls(start->thread->dtv);
  return begin(start);
}

/* A detached thread is still on its stack, so the next to end frees that. Both hold the lock of the list of threads. */
_Noreturn void __unmapself(void *stack, size_t size) {
  static void *last;
  static size_t last_size;
  if (last) munmap(last, last_size);
  last = stack, last_size = size;
  for (;;) __syscall(SYS_exit, 0);
}
