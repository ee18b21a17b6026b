/* What clang's checks call: those of -fsanitize=undefined, and the one that stands in for a fault at address 0. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  const char *file;
  unsigned line, column;
} place;

/* Each place is reported once. */
static void report(place *at, const char *what) {
  if (at->column != -1u) fprintf(stderr, "%s:%u:%u: runtime error: %s\n", at->file, at->line, at->column, what);
  at->column = -1u;
}

typedef struct {
  place at;
  void *type;
  unsigned char log_alignment, use;
} access;

void __ubsan_handle_type_mismatch_v1(access *check, size_t pointer) {
  enum { LOAD, STORE, MEMBER = 3 };
  if (pointer) return report(&check->at, pointer % (1u << check->log_alignment) ? "misaligned address" : "object too small");
  if (check->use != LOAD && check->use != STORE && check->use != MEMBER) return;
  report(&check->at, "null pointer dereference");
  raise(SIGSEGV);
  signal(SIGSEGV, SIG_DFL);
  raise(SIGSEGV);
}

void __ubsan_handle_type_mismatch_v1_abort(access *check, size_t pointer) {
  __ubsan_handle_type_mismatch_v1(check, pointer);
  report(&check->at, "use of null pointer");
  _Exit(1);
}

#define FATAL(name, what, ...) \
  void __ubsan_handle_##name(place *at, ##__VA_ARGS__) { report(at, what), _Exit(1); }
#define CHECK(name, what, ...)                                               \
  void __ubsan_handle_##name(place *at, ##__VA_ARGS__) { report(at, what); } \
  FATAL(name##_abort, what, ##__VA_ARGS__)

CHECK(add_overflow, "signed integer overflow in an addition", int, int)
CHECK(sub_overflow, "signed integer overflow in a subtraction", int, int)
CHECK(mul_overflow, "signed integer overflow in a multiplication", int, int)
CHECK(negate_overflow, "signed integer overflow in a negation", int)
CHECK(divrem_overflow, "division by zero, or overflow in a division", int, int)
CHECK(shift_out_of_bounds, "shift out of range", int, int)
CHECK(out_of_bounds, "index out of bounds", int)
CHECK(vla_bound_not_positive, "variable length array bound is not positive", int)
CHECK(float_cast_overflow, "floating-point value is outside the range of its new type", int)
CHECK(load_invalid_value, "load of a value that is not valid for its type", int)
CHECK(invalid_builtin, "invalid argument to a builtin")
CHECK(nonnull_arg, "null pointer passed as an argument that is declared never to be null")
CHECK(nonnull_return_v1, "null pointer returned from a function that is declared never to return null", int)
CHECK(pointer_overflow, "pointer arithmetic overflowed, or began from a null pointer", int, int)
CHECK(alignment_assumption, "assumption of alignment failed", int, int, int)
FATAL(builtin_unreachable, "execution reached an unreachable program point")
FATAL(missing_return, "execution reached the end of a value-returning function without returning a value")
