/* poll and select. */
#include <kernel.h>
#include <poll.h>
#include <signal.h>
#include <sys/select.h>

enum { CLOCK, READING, WRITING, HUNG_UP = 1, READ_EVENTS = POLLIN | POLLRDNORM, WRITE_EVENTS = POLLOUT | POLLWRNORM };
typedef struct {
  uint64_t index, kind, subject, timeout, precision, flags;
} subscription;
typedef struct {
  uint64_t index;
  uint16_t error;
  uint8_t kind;
  uint64_t size;
  uint16_t flags;
} event;
WASI(poll_oneoff)(const subscription *wanted, event *out, size_t count, size_t *found);

static long wait_for(struct pollfd *fds, size_t count, const struct timespec *timeout) {
  subscription wanted[2 * count + 1], *end = wanted;
  event events[2 * count + 1];
  for (size_t i = 0; i < count; i++) {
    fds[i].revents = 0;
    if (fds[i].fd >= 0 && fds[i].events & READ_EVENTS) *end++ = (subscription){i, READING, fds[i].fd};
    if (fds[i].fd >= 0 && fds[i].events & WRITE_EVENTS) *end++ = (subscription){i, WRITING, fds[i].fd};
  }
  if (timeout || end == wanted) *end++ = (subscription){0, CLOCK, CLOCK_MONOTONIC, timeout ? nanoseconds(timeout) : INT64_MAX / 2};
  size_t found;
  long ready = INTERRUPTIBLE(0, from_wasi, wasi_poll_oneoff(wanted, events, end - wanted, &found));
  for (event *each = events; ready >= 0 && each < events + found; each++) {
    if (each->kind == CLOCK) continue;
    struct pollfd *fd = fds + each->index;
    ready += !fd->revents;
    fd->revents |= each->error ? POLLNVAL : fd->events & (each->kind == READING ? READ_EVENTS : WRITE_EVENTS);
    if (each->flags & HUNG_UP) fd->revents |= POLLHUP;
  }
  return ready;
}

SYSCALL(ppoll_time64, struct pollfd *fds, size_t count, const struct timespec *timeout, const sigset_t *mask) {
  if (count > MOST_FDS || (timeout && timeout->tv_sec < 0)) return -EINVAL;
  sigset_t before;
  if (mask) pthread_sigmask(SIG_SETMASK, mask, &before);
  long ready = wait_for(fds, count, timeout);
  if (mask) pthread_sigmask(SIG_SETMASK, &before, NULL);
  return ready;
}

SYSCALL(pselect6_time64, int limit, fd_set *reads, fd_set *writes, fd_set *others, struct timespec *timeout, sigset_t **mask) {
  if (limit < 0) return -EINVAL;
  struct pollfd fds[MOST_FDS], *end = fds;
  for (int fd = 0; fd < limit && fd < MOST_FDS; fd++) {
    short events = (reads && FD_ISSET(fd, reads) ? POLLIN : 0) | (writes && FD_ISSET(fd, writes) ? POLLOUT : 0);
    if (events) *end++ = (struct pollfd){fd, events};
  }
  long ready = __call_ppoll_time64(fds, end - fds, timeout, mask ? *mask : NULL);
  if (ready < 0) return ready;
  ready = 0;
  for (struct pollfd *each = fds; each < end; each++) {
    if (each->revents & POLLNVAL) return -EBADF;
    ready += !!(each->revents & POLLIN) + !!(each->revents & POLLOUT);
    if (reads && !(each->revents & POLLIN)) FD_CLR(each->fd, reads);
    if (writes && !(each->revents & POLLOUT)) FD_CLR(each->fd, writes);
  }
  if (others) FD_ZERO(others);
  return ready;
}
