/* The parts of setjmp and longjmp that are not the compiler's. It knows those two by name, so the rest are macros. */
#include <setjmp.h>
#include <signal.h>

struct __jmp_buf_tag *__save_mask(sigjmp_buf place, int wanted) {
  if ((place->__fl = wanted)) sigprocmask(SIG_BLOCK, 0, (sigset_t *)place->__ss);
  return place;
}

_Noreturn void siglongjmp(sigjmp_buf place, int value) {
  if (place->__fl) sigprocmask(SIG_SETMASK, (sigset_t *)place->__ss, 0);
  longjmp(place, value);
}
