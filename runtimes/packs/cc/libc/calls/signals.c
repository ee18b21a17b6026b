/* Handlers, masks and alarms. The host knows only which signals are ignored, and which are to be handed to us. */
#include <kernel.h>
#include <signal.h>
#include <sys/time.h>
#include "ksigaction.h"
#include "pthread_impl.h"

#define BIT(number) (1ULL << ((number) - 1))
enum { HOST_SIGNALS = 32, EVERY_WAITER = INT32_MAX };
static const uint64_t HARMLESS = BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH);

static struct k_sigaction actions[_NSIG];
static _Thread_local uint64_t blocked;
static _Atomic uint64_t pending;
static volatile unsigned handled;

static void announce(void) {
  static unsigned were_ignored, were_caught;
  unsigned ignored = 0, caught = 0;
  for (int number = 1; number < HOST_SIGNALS; number++) {
    if (actions[number].handler == SIG_IGN) ignored |= 1u << number;
    else if (actions[number].handler || blocked & BIT(number)) caught |= 1u << number;
  }
  if (ignored != were_ignored || caught != were_caught) host_signals(were_ignored = ignored, were_caught = caught);
}

/* Only the first thread is handed signals from outside, so only its mask matters to the host. */
static void set_mask(uint64_t mask) {
  blocked = mask & ~(BIT(SIGKILL) | BIT(SIGSTOP));
  if (__pthread_self()->tid == FIRST_THREAD) announce();
}

static void handle(int number) {
  struct k_sigaction action = actions[number];
  uint64_t before = blocked, more;
  if (action.handler == SIG_IGN || (!action.handler && HARMLESS & BIT(number))) return;
  if (!action.handler) {
    announce();
    host_kill(host_getpid(0), number < HOST_SIGNALS ? number : SIGKILL);
    return;
  }
  if (action.flags & SA_RESETHAND) actions[number].handler = SIG_DFL;
  memcpy(&more, action.mask, sizeof more);
  set_mask(before | more | (action.flags & SA_NODEFER ? 0 : BIT(number)));
  handled++;
  if (action.flags & SA_SIGINFO)
    ((void (*)(int, siginfo_t *, void *))action.handler)(number, &(siginfo_t){.si_signo = number}, &(ucontext_t){0});
  else action.handler(number);
  set_mask(before);
}

int __handle_signals(int restartable) {
  int go_on = 1;
  for (uint64_t due; (due = pending & ~blocked);) {
    int number = __builtin_ctzll(due) + 1;
    pending &= ~BIT(number);
    if ((uintptr_t)actions[number].handler > (uintptr_t)SIG_IGN) go_on &= restartable && actions[number].flags & SA_RESTART;
    handle(number);
  }
  return go_on;
}

static void receive(int number) {
  pending |= BIT(number);
  if (blocked & BIT(number)) host_thread_wake(&pending, EVERY_WAITER);
}

EXPORT("shoal_signal") int __signal_from_host(int number) {
  /* The interrupted function may keep 128 bytes below the stack pointer without having moved it. */
  char red_zone[256];
  char *volatile keep = red_zone;
  receive(number);
  if (!__in_host_call) __handle_signals(0);
  return keep != red_zone;
}

SYSCALL(rt_sigaction, int number, const struct k_sigaction *new, struct k_sigaction *old) {
  if (new && (number == SIGKILL || number == SIGSTOP)) return -EINVAL;
  if (old) *old = actions[number];
  if (new) actions[number] = *new, announce();
  return 0;
}

SYSCALL(rt_sigprocmask, int how, const void *new, void *old) {
  uint64_t before = blocked, given;
  if (new) memcpy(&given, new, sizeof given);
  if (old) memcpy(old, &before, sizeof before);
  if (new) set_mask(how == SIG_BLOCK ? before | given : how == SIG_UNBLOCK ? before & ~given : given);
  __handle_signals(0);
  return 0;
}

SYSCALL(rt_sigpending, void *out) { return memcpy(out, &(uint64_t){pending}, sizeof(uint64_t)), 0; }

SYSCALL(rt_sigsuspend, const void *mask) {
  uint64_t before;
  unsigned seen = handled;
  __call_rt_sigprocmask(SIG_SETMASK, mask, &before);
  while (seen == handled) INTERRUPTIBLE(0, from_host, seen == handled ? host_thread_wait(&pending, -1) : 0);
  __call_rt_sigprocmask(SIG_SETMASK, &before, NULL);
  return -EINTR;
}

SYSCALL(rt_sigtimedwait_time64, const void *set, siginfo_t *info, const struct timespec *timeout) {
  uint64_t wanted;
  memcpy(&wanted, set, sizeof wanted);
  for (unsigned seen = handled; !(pending & wanted);) {
    if (seen != handled) return -EINTR;
    __in_host_call = 1;
    int timed_out = !(pending & wanted) && host_thread_wait(&pending, timeout ? nanoseconds(timeout) : -1) == 1;
    __in_host_call = 0;
    if (timed_out) return -EAGAIN;
    __handle_signals(0);
  }
  int number = __builtin_ctzll(pending & wanted) + 1;
  pending &= ~BIT(number);
  if (info) *info = (siginfo_t){.si_signo = number};
  return number;
}

SYSCALL(tkill, int thread, int number) {
  if (number < 0 || number >= _NSIG) return -EINVAL;
  if (number) receive(number), __handle_signals(0);
  return 0;
}

SYSCALL(kill, int pid, int number) {
  return pid == host_getpid(0) ? __call_tkill(0, number) : INTERRUPTIBLE(0, from_host, host_kill(pid, number));
}

/* A timer is its period and then what is left of it, each in seconds and microseconds. */
static long period[2];

SYSCALL(setitimer, int which, const long new[4], long old[4]) {
  long long left;
  if (which != ITIMER_REAL) return -EINVAL;
  host_alarm((new[2] * 1000000LL + new[3]) * 1000, (new[0] * 1000000LL + new[1]) * 1000, &left);
  long before[] = {period[0], period[1], left / BILLION, left % BILLION / 1000};
  period[0] = new[0], period[1] = new[1];
  if (old) memcpy(old, before, sizeof before);
  return 0;
}

SYSCALL(getitimer, int which, long out[4]) {
  return __call_setitimer(which, (long[4]){0}, out) ?: __call_setitimer(which, out, NULL);
}
