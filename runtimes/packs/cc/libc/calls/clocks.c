/* Clocks, sleeping and processor time. */
#include <kernel.h>
#include <sys/resource.h>
#include <sys/times.h>

static struct timespec split(long long time) { return (struct timespec){time / BILLION, time % BILLION}; }

/* The host numbers the first four clocks as Linux does. */
static long read_clock(int clock, long long *out) {
  if (clock == CLOCK_REALTIME_COARSE) clock = CLOCK_REALTIME;
  if (clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_BOOTTIME) clock = CLOCK_MONOTONIC;
  return from_wasi(wasi_clock_time_get(clock, 1, out));
}

SYSCALL(clock_gettime64, int clock, struct timespec *out) {
  long long now;
  return read_clock(clock, &now) ?: (*out = split(now), 0);
}

SYSCALL(clock_getres_time64, int clock, struct timespec *out) {
  long long now;
  if (out) *out = split(1);
  return read_clock(clock, &now);
}

static int sleep_until(int clock, long long end) {
  long long now;
  wasi_clock_time_get(clock, 1, &now);
  return host_thread_wait(NULL, end > now ? end - now : 0);
}

SYSCALL(clock_nanosleep_time64, int clock, int flags, const struct timespec *span, struct timespec *left) {
  long long now;
  if (span->tv_sec < 0 || span->tv_nsec < 0 || span->tv_nsec >= BILLION) return -EINVAL;
  if (clock != CLOCK_REALTIME) clock = CLOCK_MONOTONIC;
  read_clock(clock, &now);
  long long end = nanoseconds(span) + (flags & TIMER_ABSTIME ? 0 : now);
  long result = INTERRUPTIBLE(0, from_host, sleep_until(clock, end));
  if (result >= 0) return 0;
  if (left && !(flags & TIMER_ABSTIME) && !read_clock(clock, &now)) *left = split(end > now ? end - now : 0);
  return result;
}

SYSCALL(nanosleep, const long span[2], long left[2]) {
  struct timespec rest;
  long result = __call_clock_nanosleep_time64(CLOCK_MONOTONIC, 0, &(struct timespec){span[0], span[1]}, &rest);
  if (result == -EINTR && left) left[0] = rest.tv_sec, left[1] = rest.tv_nsec;
  return result;
}

SYSCALL(times, struct tms *out) {
  enum { TICK = BILLION / 100 };
  long long used, now;
  read_clock(CLOCK_PROCESS_CPUTIME_ID, &used), read_clock(CLOCK_MONOTONIC, &now);
  if (out) *out = (struct tms){.tms_utime = used / TICK};
  return now / TICK & INT32_MAX;
}

/* In the kernel's form, which is all longs: two times, and then the peak memory. */
SYSCALL(getrusage, int who, long out[18]) {
  long long used;
  memset(out, 0, 18 * sizeof *out);
  if (who == RUSAGE_CHILDREN) return 0;
  read_clock(who == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID, &used);
  out[0] = used / BILLION, out[1] = used % BILLION / 1000, out[4] = __builtin_wasm_memory_size(0) * 64;
  return 0;
}
