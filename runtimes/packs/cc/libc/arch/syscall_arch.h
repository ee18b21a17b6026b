/* A system call is a call of a function in calls/. Its number is a constant, so a program links only those that it uses.
   The recipe makes call_table.h from the SYSCALL definitions. */
#define __SYSCALL_LL_E(x) (long)(x), (long)((long long)(x) >> 32)
#define __SYSCALL_LL_O(x) __SYSCALL_LL_E(x)
#define __CALL static inline __attribute__((always_inline)) long

__CALL __syscall_cp(long n, long a, long b, long c, long d, long e, long f);
__CALL __syscall6(long n, long a, long b, long c, long d, long e, long f) { return __syscall_cp(n, a, b, c, d, e, f); }
__CALL __syscall5(long n, long a, long b, long c, long d, long e) { return __syscall_cp(n, a, b, c, d, e, 0); }
__CALL __syscall4(long n, long a, long b, long c, long d) { return __syscall_cp(n, a, b, c, d, 0, 0); }
__CALL __syscall3(long n, long a, long b, long c) { return __syscall_cp(n, a, b, c, 0, 0, 0); }
__CALL __syscall2(long n, long a, long b) { return __syscall_cp(n, a, b, 0, 0, 0, 0); }
__CALL __syscall1(long n, long a) { return __syscall_cp(n, a, 0, 0, 0, 0, 0); }
__CALL __syscall0(long n) { return __syscall_cp(n, 0, 0, 0, 0, 0, 0); }

__CALL __syscall_cp(long n, long a, long b, long c, long d, long e, long f) {
#include <call_table.h>
  return -ENOSYS;
}
