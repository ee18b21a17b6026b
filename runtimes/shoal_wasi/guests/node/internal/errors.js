// Errors with Node's codes and wording.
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
  39: ["ENOTEMPTY", "directory not empty"],
  40: ["ELOOP", "too many symbolic links encountered"],
  95: ["ENOTSUP", "operation not supported"],
  110: ["ETIMEDOUT", "connection timed out"],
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
  return Object.assign(new Type(message), { code });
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

// The engine's commonest messages, and V8's, which scripts test for. The type tells them from a script's own.
const V8_WORDING = [
  [TypeError, /^cannot read property '(.*)' of (undefined|null)$/s, "Cannot read properties of $2 (reading '$1')"],
  [TypeError, /^cannot set property '(.*)' of (undefined|null)$/s, "Cannot set properties of $2 (setting '$1')"],
  [TypeError, /^circular reference$/, "Converting circular structure to JSON"],
  [RangeError, /^invalid array length$/, "Invalid array length"],
  [RangeError, /^Date value is NaN$/, "Invalid time value"],
  [SyntaxError, /^unexpected token in expression: ''$/, "Unexpected end of input"],
  [SyntaxError, /^unexpected token in expression: (.*)$/s, "Unexpected token $1"],
  [ReferenceError, /^([\w$]+) is not initialized$/, "Cannot access '$1' before initialization"],
];

// For each CommonJS file, the width of the wrapper that shares its first line.
const margins = new Map();

// Assigning to `stack` would make it enumerable.
const setStack = (error, value) => Reflect.defineProperty(error, "stack", { value, writable: true, configurable: true });

// V8 writes a stack's first line when it is first read, which is after a subclass's constructor has named the error.
Object.defineProperty(Error.prototype, "name", {
  configurable: true,
  get: () => "Error",
  set(value) {
    Object.defineProperty(this, "name", { value, writable: true, enumerable: true, configurable: true });
    if (typeof this.stack === "string" && this.stack.startsWith("Error") && typeof value === "string")
      setStack(this, this.stack.replace(/^Error\b/, () => value));
  },
});

// The engine's `stack` has only the frames. This adds the first line, as V8 does, and leaves out our own frames.
function formatStack(error, sites) {
  const rewording = V8_WORDING.find(([Type, pattern]) => error instanceof Type && pattern.test(error.message));
  if (rewording) error.message = error.message.replace(...rewording.slice(1));
  const lines = [Error.prototype.toString.call(error)];
  for (const site of sites) {
    const file = site.getFileName();
    if (!file || file.startsWith("node:")) continue;
    const line = site.getLineNumber();
    const place = `${file}:${line}:${Math.max(site.getColumnNumber() - (line === 1 ? (margins.get(file) ?? 0) : 0), 1)}`;
    const name = site.getFunctionName();
    lines.push(name && name !== "<eval>" ? `    at ${name} (${place})` : `    at ${place}`);
  }
  return lines.join("\n");
}

module.exports = { errno, systemError, check, coded, wrongType, requireType, formatStack, setStack, margins };
