/* memcpy and memmove. The machine's own instruction is a call into the host, which a short copy is not worth. */
#include <string.h>

enum { SHORT = 32 };
typedef struct __attribute__((packed, may_alias)) {
  unsigned long long bits;
} word;

void *memmove(void *to, const void *from, size_t size) {
  if (size > SHORT) return __builtin_memmove(to, from, size);
  char *out = to;
  const char *in = from;
  if (size >= sizeof(word)) {
    size_t last = size - sizeof(word), second = size > 16 ? 8 : 0, third = last - second;
    word a = *(word *)in, b = *(word *)(in + second), c = *(word *)(in + third), d = *(word *)(in + last);
    *(word *)out = a, *(word *)(out + second) = b, *(word *)(out + third) = c, *(word *)(out + last) = d;
  } else if (out < in) {
    for (size_t i = 0; i < size; i++) out[i] = in[i];
  } else {
    while (size--) out[size] = in[size];
  }
  return to;
}

weak void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }
