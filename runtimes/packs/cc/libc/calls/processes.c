/* Children. posix_spawn is the one way to start them, and musl builds system and popen on it. */
#include <kernel.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include "../process/fdop.h"

enum { INHERITED = -2, CLOSED = -1 };

/* What a child is to start with. `opened` are descriptors of ours that were opened only for it. */
typedef struct {
  int source[MOST_FDS];
  unsigned char opened[MOST_FDS], close_on_exec[MOST_FDS];
  char folder[PATH_MAX];
} setting;

static long enter(setting *child, const char *path) {
  size_t used = *path == '/' ? 0 : strlen(child->folder);
  int size = snprintf(child->folder + used, PATH_MAX - used, used ? "/%s" : "%s", path);
  return used + size < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static long open_for(setting *child, const struct fdop *action) {
  long folder = *child->folder ? __call_openat(AT_FDCWD, child->folder, O_DIRECTORY, 0) : AT_FDCWD;
  if (folder < 0 && folder != AT_FDCWD) return folder;
  long fd = __call_openat(folder, action->path, action->oflag, action->mode);
  if (folder >= 0) __call_close(folder);
  if (fd >= 0) child->opened[fd] = 1;
  return fd;
}

static long apply(setting *child, const struct fdop *action) {
  if (action->cmd == FDOP_CHDIR) return enter(child, action->path);
  if (action->cmd == FDOP_FCHDIR) return -ENOTSUP;
  if (action->fd >= MOST_FDS || (action->cmd == FDOP_DUP2 && action->srcfd >= MOST_FDS)) return -EBADF;
  long source = CLOSED;
  if (action->cmd == FDOP_OPEN && (source = open_for(child, action)) < 0) return source;
  if (action->cmd == FDOP_DUP2) {
    source = child->source[action->srcfd] == INHERITED ? action->srcfd : child->source[action->srcfd];
    if (__call_fcntl64(source, F_GETFD, 0) < 0) return -EBADF;
  }
  child->source[action->fd] = source, child->close_on_exec[action->fd] = 0;
  return 0;
}

/* Strings one after another, each with its NUL. */
static char *joined(char *const *strings, size_t *size) {
  *size = 0;
  for (char *const *each = strings; each && *each; each++) *size += strlen(*each) + 1;
  char *all = malloc(*size + 1), *end = all;
  for (char *const *each = strings; all && each && *each; each++) end = stpcpy(end, *each) + 1;
  return all;
}

static long start(const char *program, char *const *arguments, char *const *variables, const setting *child) {
  int pairs[2 * MOST_FDS], *end = pairs;
  for (int fd = 0; fd < MOST_FDS; fd++) {
    int source = child->close_on_exec[fd] ? CLOSED : child->source[fd];
    if (source != INHERITED) *end++ = fd, *end++ = source;
  }
  size_t argv_size, env_size;
  char *argv = joined(arguments, &argv_size), *env = joined(variables, &env_size);
  long pid = -ENOMEM;
  if (argv && env)
    pid = from_host(host_spawn(SIZED(program), argv, argv_size, env, env_size, SIZED(child->folder), pairs,
                               (end - pairs) * sizeof *pairs, SPAWN_INHERIT));
  free(argv);
  free(env);
  return pid;
}

static long search(const char *name, char *const *arguments, char *const *variables, const setting *child) {
  long failure = -ENOENT;
  for (const char *folder = getenv("PATH") ?: "/usr/local/bin:/bin:/usr/bin", *end;; folder = end + 1) {
    char path[PATH_MAX];
    end = strchrnul(folder, ':');
    snprintf(path, sizeof path, "%.*s%s%s", (int)(end - folder), folder, end > folder ? "/" : "./", name);
    long pid = start(path, arguments, variables, child);
    if (pid == -EACCES) failure = pid;
    else if (pid != -ENOENT && pid != -ENOTDIR) return pid;
    if (!*end) return failure;
  }
}

int posix_spawn(pid_t *out, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) {
  if (!*path) return ENOENT;
  setting child = {0};
  for (int fd = 0; fd < MOST_FDS; fd++) {
    child.source[fd] = __fd_flags[fd] & FD_OURS ? fd : INHERITED;
    child.close_on_exec[fd] = __fd_flags[fd] & FD_CLOSE_ON_EXEC;
  }
  const struct fdop *action = actions ? actions->__actions : NULL;
  while (action && action->next) action = action->next;
  long result = 0;
  for (; action && !result; action = action->prev) result = apply(&child, action);
  int searches = attributes && attributes->__fn && !strchr(path, '/'); /* It is how musl's posix_spawnp says so. */
  if (!result) result = (searches ? search : start)(path, arguments, variables, &child);
  for (int fd = 0; fd < MOST_FDS; fd++)
    if (child.opened[fd]) __call_close(fd);
  if (result > 0 && out) *out = result;
  return result < 0 ? -result : 0;
}

SYSCALL(wait4, int pid, int *status, int options, long *usage) {
  int ignored;
  if (usage) memset(usage, 0, 18 * sizeof *usage);
  return INTERRUPTIBLE(1, from_host, host_wait(pid, !(options & WNOHANG), status ?: &ignored));
}

/* A process cannot change its program, so it stays only to pass on how its successor ends. */
SYSCALL(execve, const char *path, char *const *arguments, char *const *variables) {
  int pid, status, error = posix_spawn(&pid, path, NULL, NULL, arguments, variables);
  if (error) return -error;
  host_signals(0, 0);
  host_alarm(0, 0, &(long long){0});
  for (int fd = 0; fd < MOST_FDS; fd++)
    if (fd < 3 || __fd_flags[fd]) __call_close(fd);
  while (host_wait(pid, 1, &status) < 0) {}
  if (WIFSIGNALED(status)) host_kill(host_getpid(0), WTERMSIG(status));
  _Exit(WEXITSTATUS(status));
}
