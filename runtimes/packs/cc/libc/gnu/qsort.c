/* qsort is a merge sort in glibc, and programs rely on its keeping equal items in order. */
#include <stdlib.h>
#include <string.h>

typedef int comparison(const void *, const void *, void *);
void __smooth_sort(void *items, size_t count, size_t size, comparison *compare, void *argument);

static inline void move(char *to, const char *from, size_t size) {
  if (size == 4) __builtin_memcpy(to, from, 4);
  else if (size == 8) __builtin_memcpy(to, from, 8);
  else memcpy(to, from, size);
}

static void sort(char *items, size_t count, size_t size, comparison *compare, void *argument, char *spare) {
  if (count < 2) return;
  char *middle = items + count / 2 * size, *end = items + count * size, *left = items, *right = middle, *out = spare;
  sort(items, count / 2, size, compare, argument, spare);
  sort(middle, count - count / 2, size, compare, argument, spare);
  for (; left < middle && right < end; out += size) {
    if (compare(left, right, argument) <= 0) move(out, left, size), left += size;
    else move(out, right, size), right += size;
  }
  memcpy(out, left, middle - left);
  memcpy(items, spare, right - items);
}

void __qsort_r(void *items, size_t count, size_t size, comparison *compare, void *argument) {
  char small[1024], *spare = count * size <= sizeof small ? small : malloc(count * size);
  if (spare) sort(items, count, size, compare, argument, spare);
  else __smooth_sort(items, count, size, compare, argument);
  if (spare != small) free(spare);
}
weak_alias(__qsort_r, qsort_r);
