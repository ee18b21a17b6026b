/* rand and random, with the sequence that glibc gives for each seed: each number is the sum of those 3 and 31 before. */
#include <stdint.h>
#include <stdlib.h>

enum { LONG_LAG = 31, SHORT_LAG = 3, DISCARDED = 310 };
static uint32_t recent[LONG_LAG];
static int oldest, seeded;

weak long random(void) {
  if (!seeded) srandom(1);
  uint32_t sum = recent[(oldest + SHORT_LAG) % LONG_LAG] += recent[oldest];
  oldest = (oldest + 1) % LONG_LAG;
  return sum >> 1;
}

weak void srandom(unsigned seed) {
  long long value = (int32_t)(recent[0] = seed ?: 1);
  for (int i = 1; i < LONG_LAG; i++) recent[i] = value = (value * 16807 % INT32_MAX + INT32_MAX) % INT32_MAX;
  oldest = 0, seeded = 1;
  for (int i = 0; i < DISCARDED; i++) random();
}

weak int rand(void) { return random(); }
weak void srand(unsigned seed) { srandom(seed); }
