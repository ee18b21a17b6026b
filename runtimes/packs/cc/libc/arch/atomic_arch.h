/* musl makes its other atomic operations from this one. */
#define a_cas a_cas
static inline int a_cas(volatile int *word, int expected, int wanted) {
  return __sync_val_compare_and_swap(word, expected, wanted);
}

#define a_crash __builtin_trap
#define a_ctz_32 __builtin_ctz
#define a_ctz_64 __builtin_ctzll
#define a_clz_64 __builtin_clzll
