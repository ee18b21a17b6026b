/* Sockets. The host has Linux's numbers, and takes and gives addresses as text. */
#include <arpa/inet.h>
#include <kernel.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include "../network/lookup.h"

enum { LONGEST_HOST = 128, TYPE_BITS = 15 };
typedef struct {
  char host[LONGEST_HOST];
  int size, port;
} endpoint;

static long to_host(const struct sockaddr *given, socklen_t size, endpoint *out) {
  const struct sockaddr_in *four = (const void *)given;
  const struct sockaddr_in6 *six = (const void *)given;
  const char *name = ((const struct sockaddr_un *)given)->sun_path;
  *out = (endpoint){0};
  if (!given) return 0;
  if (given->sa_family == AF_UNIX) {
    if (size <= sizeof(sa_family_t) || size > sizeof(struct sockaddr_un)) return -EINVAL;
    size -= sizeof(sa_family_t);
    memcpy(out->host, name, out->size = *name ? strnlen(name, size) : size);
    return 0;
  }
  const void *number = given->sa_family == AF_INET ? (const void *)&four->sin_addr : &six->sin6_addr;
  if (!inet_ntop(given->sa_family, number, out->host, LONGEST_HOST)) return -EAFNOSUPPORT;
  out->size = strlen(out->host), out->port = ntohs(four->sin_port);
  return 0;
}

/* `text` is "PORT HOST". */
static void to_program(int fd, char *text, size_t size, struct sockaddr *out, socklen_t *room) {
  union {
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    struct sockaddr_un local;
  } made = {0};
  if (!out) return;
  text[size] = 0;
  char *host;
  int port = strtol(text, &host, 10);
  host += !!*host;
  size_t length = sizeof made.four, name_size = text + size - host;
  if (host_get_option(fd, SOL_SOCKET, SO_DOMAIN) == AF_UNIX || (!port && !strpbrk(host, ".:")) || *host == '/') {
    made.local = (struct sockaddr_un){AF_UNIX};
    memcpy(made.local.sun_path, host, name_size < sizeof made.local.sun_path ? name_size : sizeof made.local.sun_path);
    length = sizeof(sa_family_t) + name_size + !!*host;
  } else if (strchr(host, ':')) {
    made.six = (struct sockaddr_in6){AF_INET6, htons(port)}, length = sizeof made.six;
    inet_pton(AF_INET6, host, &made.six.sin6_addr);
  } else {
    made.four = (struct sockaddr_in){AF_INET, htons(port)};
    inet_pton(AF_INET, host, &made.four.sin_addr);
  }
  if (length > sizeof made) length = sizeof made;
  memcpy(out, &made, length < *room ? length : *room);
  *room = length;
}

static long name_of(int fd, int of_peer, struct sockaddr *out, socklen_t *room) {
  char text[LONGEST_HOST];
  long size = from_host(host_socket_address(fd, of_peer, text, sizeof text - 1));
  return size < 0 ? size : (to_program(fd, text, size, out, room), 0);
}

/* The policy's reason for refusing a connection is more than an errno can say. */
static long explained(int fd, long result) {
  char reason[512];
  int size = result < 0 && result != -EAGAIN ? host_socket_explain(fd, reason, sizeof reason) : 0;
  if (size > 0) dprintf(2, "shoal: %.*s\n", size, reason);
  return result;
}

SYSCALL(socket, int family, int type) { return __new_fd(from_host(host_socket(family, type & TYPE_BITS)), type); }

SYSCALL(socketpair, int family, int type, int protocol, int *ends) {
  long error = family == AF_UNIX ? from_host(host_socketpair(type & TYPE_BITS, ends)) : -EOPNOTSUPP;
  if (!error) __new_fd(ends[0], type), __new_fd(ends[1], type);
  return error;
}

SYSCALL(bind, int fd, const struct sockaddr *given, socklen_t size) {
  endpoint at;
  return to_host(given, size, &at) ?: from_host(host_bind(fd, at.host, at.size, at.port));
}

SYSCALL(connect, int fd, const struct sockaddr *given, socklen_t size) {
  endpoint at;
  return to_host(given, size, &at) ?: explained(fd, INTERRUPTIBLE(1, from_host, host_connect(fd, at.host, at.size, at.port)));
}

SYSCALL(accept4, int fd, struct sockaddr *peer, socklen_t *room, int flags) {
  long connection = __new_fd(INTERRUPTIBLE(1, from_host, host_accept(fd)), flags);
  if (connection >= 0 && peer) name_of(connection, 1, peer, room);
  return connection;
}

SYSCALL(accept, int fd, struct sockaddr *peer, socklen_t *room) { return __call_accept4(fd, peer, room, 0); }
SYSCALL(listen, int fd, int backlog) { return from_host(host_listen(fd, backlog)); }
SYSCALL(shutdown, int fd, int how) { return from_host(host_shutdown(fd, how)); }
SYSCALL(getsockname, int fd, struct sockaddr *out, socklen_t *room) { return name_of(fd, 0, out, room); }
SYSCALL(getpeername, int fd, struct sockaddr *out, socklen_t *room) { return name_of(fd, 1, out, room); }

SYSCALL(sendto, int fd, const char *data, size_t size, int flags, const struct sockaddr *peer, socklen_t peer_size) {
  endpoint at;
  size_t sent = 0;
  long result = to_host(peer, peer_size, &at);
  while (result >= 0) {
    result = INTERRUPTIBLE(1, from_host, host_send(fd, data + sent, size - sent, flags, at.host, at.size, at.port));
    if (result >= 0 && (sent += result) == size) return sent;
  }
  if (result == -EPIPE && !(flags & MSG_NOSIGNAL)) raise(SIGPIPE);
  return sent ?: explained(fd, result);
}

SYSCALL(recvfrom, int fd, char *out, size_t room, int flags, struct sockaddr *peer, socklen_t *peer_room) {
  char source[LONGEST_HOST] = "";
  size_t got = 0;
  long size;
  do size = INTERRUPTIBLE(1, from_host, host_receive(fd, out + got, room - got, flags, source, peer ? sizeof source - 1 : 0));
  while (size > 0 && (got += size) < room && (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL);
  if (*source) to_program(fd, source + 1, *source, peer, peer_room);
  else if (peer && size >= 0) *peer_room = 0;
  return got ?: explained(fd, size);
}

/* A message goes in one piece, since it may be a datagram. It can carry no descriptors. */
static long transfer(int fd, struct msghdr *message, int flags, int sending) {
  const struct iovec *part, *end = message->msg_iov + message->msg_iovlen;
  size_t size = 0, at = 0;
  for (part = message->msg_iov; part < end; part++) size += part->iov_len;
  char *all = malloc(size + 1);
  if (!all) return -ENOMEM;
  long result = sending ? size : __call_recvfrom(fd, all, size, flags, message->msg_name, &message->msg_namelen);
  for (part = message->msg_iov; part < end && (long)at < result; at += part++->iov_len) {
    if (sending) memcpy(all + at, part->iov_base, part->iov_len);
    else memcpy(part->iov_base, all + at, result - at < part->iov_len ? result - at : part->iov_len);
  }
  if (sending) result = __call_sendto(fd, all, size, flags, message->msg_name, message->msg_namelen);
  free(all);
  return result;
}

SYSCALL(sendmsg, int fd, struct msghdr *message, int flags) {
  return message->msg_controllen ? -EOPNOTSUPP : transfer(fd, message, flags, 1);
}

SYSCALL(recvmsg, int fd, struct msghdr *message, int flags) {
  message->msg_controllen = message->msg_flags = 0;
  return transfer(fd, message, flags, 0);
}

/* The host has only the options that are numbers. */
SYSCALL(setsockopt, int fd, int level, int name, const int *value, socklen_t size) {
  return size == sizeof *value ? from_host(host_set_option(fd, level, name, *value)) : -ENOPROTOOPT;
}

SYSCALL(getsockopt, int fd, int level, int name, int *out, socklen_t *room) {
  long value = *room < sizeof *out ? -EINVAL : from_host(host_get_option(fd, level, name));
  if (level == SOL_SOCKET && name == SO_ERROR && value != -EBADF && value != -ENOTSOCK) value = -value;
  if (value < 0) return value;
  *out = value, *room = sizeof *out;
  return 0;
}

/* In place of musl's, which would ask a name server. */
int __lookup_name(struct address found[static MAXADDRS], char canonical[static 256], const char *name, int family, int flags) {
  char text[1024], *rest = text, *each;
  int count = 0;
  strlcpy(canonical, name ?: "", 256);
  if (name && (count = __lookup_ipliteral(found, name, family))) return count;
  if (name && flags & AI_NUMERICHOST) return EAI_NONAME;
  int size = name ? host_resolve(SIZED(name), text, sizeof text - 1)
                  : sprintf(text, flags & AI_PASSIVE ? "0.0.0.0 ::" : "127.0.0.1 ::1");
  if (size < 0 || *text == '!') return EAI_NONAME;
  text[size] = 0;
  while (count < MAXADDRS && (each = strsep(&rest, " "))) count += __lookup_ipliteral(found + count, each, family) > 0;
  return count ?: EAI_NONAME;
}
