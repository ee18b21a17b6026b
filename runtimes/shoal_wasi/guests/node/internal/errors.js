// Errors with Node's codes and wording.
const { codes } = require("internal/stacks");

const SYSTEM_ERRORS = {
  1: ["EPERM", "operation not permitted"],
  2: ["ENOENT", "no such file or directory"],
  3: ["ESRCH", "no such process"],
  4: ["EINTR", "interrupted system call"],
  5: ["EIO", "i/o error"],
  6: ["ENXIO", "no such device or address"],
  7: ["E2BIG", "argument list too long"],
  8: ["ENOEXEC", "exec format error"],
  9: ["EBADF", "bad file descriptor"],
  11: ["EAGAIN", "resource temporarily unavailable"],
  12: ["ENOMEM", "not enough memory"],
  13: ["EACCES", "permission denied"],
  16: ["EBUSY", "resource busy or locked"],
  17: ["EEXIST", "file already exists"],
  18: ["EXDEV", "cross-device link not permitted"],
  20: ["ENOTDIR", "not a directory"],
  21: ["EISDIR", "illegal operation on a directory"],
  22: ["EINVAL", "invalid argument"],
  24: ["EMFILE", "too many open files"],
  27: ["EFBIG", "file too large"],
  28: ["ENOSPC", "no space left on device"],
  29: ["ESPIPE", "invalid seek"],
  30: ["EROFS", "read-only file system"],
  31: ["EMLINK", "too many links"],
  32: ["EPIPE", "broken pipe"],
  36: ["ENAMETOOLONG", "name too long"],
  38: ["ENOSYS", "function not implemented"],
  39: ["ENOTEMPTY", "directory not empty"],
  40: ["ELOOP", "too many symbolic links encountered"],
  88: ["ENOTSOCK", "socket operation on non-socket"],
  90: ["EMSGSIZE", "message too long"],
  95: ["ENOTSUP", "operation not supported"],
  97: ["EAFNOSUPPORT", "address family not supported"],
  98: ["EADDRINUSE", "address already in use"],
  99: ["EADDRNOTAVAIL", "address not available"],
  101: ["ENETUNREACH", "network is unreachable"],
  103: ["ECONNABORTED", "software caused connection abort"],
  104: ["ECONNRESET", "connection reset by peer"],
  105: ["ENOBUFS", "no buffer space available"],
  106: ["EISCONN", "socket is already connected"],
  107: ["ENOTCONN", "socket is not connected"],
  110: ["ETIMEDOUT", "connection timed out"],
  111: ["ECONNREFUSED", "connection refused"],
  113: ["EHOSTUNREACH", "host is unreachable"],
  115: ["EINPROGRESS", "operation in progress"],
};

// What a native call returns for each: Linux's number, negated.
const errno = Object.fromEntries(Object.entries(SYSTEM_ERRORS).map(([number, [code]]) => [code, -number]));

function systemError(result, syscall, path, dest) {
  const [code, text] = SYSTEM_ERRORS[-result] ?? ["UNKNOWN", "unknown error"];
  const subject = (path === undefined ? "" : ` '${path}'`) + (dest === undefined ? "" : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${code}: ${text}, ${syscall}${subject}`), { errno: result, code, syscall });
  if (path !== undefined) error.path = path;
  if (dest !== undefined) error.dest = dest;
  return error;
}

function check(result, syscall, path, dest) {
  if (result < 0) throw systemError(result, syscall, path, dest);
  return result;
}

function coded(Type, code, message) {
  const error = Object.assign(new Type(message), { code });
  if (code.startsWith("ERR_")) codes.set(error, code);
  return error;
}

function received(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") return `an instance of ${value.constructor?.name ?? "Object"}`;
  return `type ${typeof value} (${require("internal/inspect").inspect(value)})`;
}

function wrongType(name, expected, value) {
  const message = `The "${name}" argument must be ${expected}. Received ${received(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

function requireType(name, type, value) {
  if (typeof value !== type) throw wrongType(name, `of type ${type}`, value);
  return value;
}

function outOfRange(name, range, value) {
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${value}`;
  return coded(RangeError, "ERR_OUT_OF_RANGE", message);
}

function invalidValue(name, value, reason = "is invalid") {
  const message = `The argument '${name}' ${reason}. Received ${require("internal/inspect").inspect(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_VALUE", message);
}

class AbortError extends Error {
  constructor(signal) {
    super("The operation was aborted", signal && { cause: signal.reason });
    Object.assign(this, { code: "ABORT_ERR", name: "AbortError" });
  }
}

const unavailable = (what, why) =>
  coded(
    Error,
    "ERR_FEATURE_UNAVAILABLE_ON_PLATFORM",
    `${what} is not available in this sandbox${why ? `: ${why}` : ""}`,
  );

// Functions and classes that exist, so that a program can load, and that say why they cannot be used.
function refusals(prefix, names, why) {
  const refusal = (name) =>
    function () {
      throw unavailable(`${prefix}.${name}`, why);
    };
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, refusal(name)]));
}

module.exports = {
  SYSTEM_ERRORS,
  errno,
  systemError,
  check,
  coded,
  wrongType,
  requireType,
  outOfRange,
  invalidValue,
  AbortError,
  unavailable,
  refusals,
};
