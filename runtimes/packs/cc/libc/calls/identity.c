/* Who and where a process is, and its end. */
#include <kernel.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

WASI(random_get)(void *out, size_t size);
__attribute__((import_module("wasi_snapshot_preview1"), import_name("proc_exit"))) _Noreturn void wasi_exit(int status);

enum { UID, GID, GROUPS, MOST_IDS = 256 };

SYSCALL(exit_group, int status) { wasi_exit(status & 255); }
SYSCALL(getpid, void) { return host_getpid(0); }
SYSCALL(getppid, void) { return host_getpid(1); }
SYSCALL(getpgid, int pid) { return pid ?: host_getpid(0); }
SYSCALL(getrandom, void *out, size_t size) { return from_wasi(wasi_random_get(out, size)) ?: size; }

static unsigned id(int which) {
  unsigned ids[GROUPS];
  host_credentials(ids, sizeof ids);
  return ids[which];
}

static long change_id(int which, unsigned value) {
  unsigned ids[MOST_IDS], count = host_credentials(ids, sizeof ids);
  ids[which] = value;
  return count > MOST_IDS ? -EPERM : from_host(host_become(ids, count * sizeof *ids, 1));
}

SYSCALL(getuid, void) { return id(UID); }
SYSCALL(geteuid, void) { return id(UID); }
SYSCALL(getgid, void) { return id(GID); }
SYSCALL(getegid, void) { return id(GID); }
SYSCALL(setuid, unsigned uid) { return change_id(UID, uid); }
SYSCALL(setgid, unsigned gid) { return change_id(GID, gid); }

/* The threads of a process have one set of credentials, so what changes them need run only once. */
void __synccall(void (*change)(void *), void *argument) { change(argument); }

SYSCALL(getgroups, int room, unsigned *out) {
  unsigned ids[MOST_IDS];
  int count = host_credentials(ids, sizeof ids) - GROUPS;
  if (room && (room < count || count + GROUPS > MOST_IDS)) return -EINVAL;
  if (room) memcpy(out, ids + GROUPS, count * sizeof *out);
  return count;
}

static void read_word(const char *path, int index, char *out, size_t room) {
  char text[256] = "", *rest = text, *word;
  int fd = open(path, O_RDONLY);
  if (fd >= 0) read(fd, text, sizeof text - 1), close(fd);
  do word = strsep(&rest, " \n");
  while (index--);
  strlcpy(out, word ?: "", room);
}

SYSCALL(uname, struct utsname *out) {
  *out = (struct utsname){.sysname = "Linux", .machine = "wasm32"};
  read_word("/etc/hostname", 0, out->nodename, sizeof out->nodename);
  read_word("/proc/version", 2, out->release, sizeof out->release);
  return 0;
}

/* The sandbox's own limits are not shown, and none can be changed. */
SYSCALL(prlimit64, int pid, int resource, const struct rlimit *new, struct rlimit *old) {
  rlim_t most = resource == RLIMIT_STACK ? 8 << 20 : resource == RLIMIT_NOFILE ? MOST_FDS : RLIM_INFINITY;
  if (resource == RLIMIT_CORE) most = 0;
  if (new && new->rlim_cur != most) return -EPERM;
  if (old) *old = (struct rlimit){most, most};
  return 0;
}

/* Threads take turns, so there is one processor. */
SYSCALL(sched_getaffinity, int pid, size_t size, unsigned *out) { return size < sizeof *out ? -EINVAL : (*out = 1, sizeof *out); }
