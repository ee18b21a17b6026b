/* Where musl finds the running thread. */
extern _Thread_local uintptr_t __thread_pointer;
#define __get_tp() __thread_pointer
