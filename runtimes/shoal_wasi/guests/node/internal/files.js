// The synchronous file functions, by their names without "Sync". `fs` and `fs/promises` are both made from these.
const { Buffer } = require("buffer");
const paths = require("path");
const { readAll, writeAll } = require("internal/descriptors");
const { bytesOf } = require("internal/encodings");
const { check, coded, errno, systemError, wrongType } = require("internal/errors");
const { BigIntStats, Dirent, Stats, constants, openFlags } = require("internal/file_types");

const WORKING_FOLDER = -2;
const PATH_MAX = 4096;
const BLOCK = 4096;
const openedPaths = new Map(); // The host sets times by path only.

function pathOf(given) {
  if (given?.href && given.protocol) return require("url").fileURLToPath(given);
  if (typeof given !== "string" && native.kindOf(given) !== "Uint8Array")
    throw wrongType("path", "of type string or an instance of Buffer or URL", given);
  const path = typeof given === "string" ? given : native.decodeUtf8(given);
  if (path.includes("\0"))
    throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "The argument 'path' must be a string without null bytes");
  return path;
}

const optionsOf = (options) => (typeof options === "string" ? { encoding: options } : (options ?? {}));
const modeOf = (mode) => (typeof mode === "string" ? parseInt(mode, 8) : mode);
const microseconds = (time) => Math.round(native.kindOf(time) === "Date" ? time * 1e3 : time * 1e6);

function withFile(file, flag, mode, use) {
  if (typeof file === "number") return use(file);
  const fd = open(file, flag, mode);
  try {
    return use(fd);
  } finally {
    native.close(fd);
  }
}

function open(given, flag, mode) {
  const path = pathOf(given);
  const fd = check(native.open(path, openFlags(flag ?? "r"), modeOf(mode ?? 0o666)), "open", path);
  openedPaths.set(fd, path);
  return fd;
}

function statWith(call, syscall, path, options) {
  const fields = new Float64Array(12);
  const result = call(new Uint8Array(fields.buffer));
  if (options?.throwIfNoEntry === false && (result === errno.ENOENT || result === errno.ENOTDIR)) return undefined;
  check(result, syscall, path);
  return options?.bigint ? new BigIntStats(fields) : new Stats(fields);
}

const stat = (path, options) => statWith((out) => native.stat(pathOf(path), 1, out), "stat", pathOf(path), options);
const lstat = (path, options) => statWith((out) => native.stat(pathOf(path), 0, out), "lstat", pathOf(path), options);
const fstat = (fd, options) => statWith((out) => native.fstat(fd, out), "fstat", undefined, options);

function textFrom(call, syscall, path) {
  const out = new Uint8Array(PATH_MAX);
  return native.decodeUtf8(out.subarray(0, check(call(pathOf(path), out), syscall, pathOf(path))));
}

function readFile(file, options) {
  const { encoding, flag } = optionsOf(options);
  const data = withFile(file, flag, undefined, (fd) => readAll(fd, fstat(fd).size));
  return encoding ? data.toString(encoding) : data;
}

function writeFile(file, data, options) {
  const { encoding, flag = "w", mode } = optionsOf(options);
  const bytes = bytesOf(data, encoding);
  withFile(file, flag, mode, (fd) => writeAll(fd, bytes));
}

function read(fd, buffer, ...rest) {
  const given =
    typeof rest[0] === "object" && rest[0] !== null ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const offset = given.offset ?? 0;
  const target = bytesOf(buffer).subarray(offset, offset + (given.length ?? Infinity));
  return check(
    (given.position ?? -1) < 0 ? native.read(fd, target) : native.pread(fd, target, Number(given.position)),
    "read",
  );
}

function write(fd, data, ...rest) {
  if (typeof rest[0] === "object" && rest[0] !== null)
    return write(fd, data, rest[0].offset, rest[0].length, rest[0].position);
  const isText = typeof data === "string";
  const position = Number((isText ? rest[0] : rest[2]) ?? -1);
  const bytes = isText
    ? bytesOf(data, rest[1])
    : bytesOf(data).subarray(rest[0] ?? 0, (rest[0] ?? 0) + (rest[1] ?? Infinity));
  return check(position < 0 ? native.write(fd, bytes) : native.pwrite(fd, bytes, position), "write");
}

function readv(fd, buffers, position) {
  let total = 0;
  for (const buffer of buffers) {
    const size = read(fd, buffer, { position: typeof position === "number" ? position + total : null });
    total += size;
    if (size < buffer.byteLength) break;
  }
  return total;
}

function names(folder) {
  for (let out = new Uint8Array(PATH_MAX); ;) {
    const size = check(native.listdir(folder, out), "scandir", folder);
    if (size <= out.length) return native.decodeUtf8(out.subarray(0, size)).split("\0").slice(0, -1).sort();
    out = new Uint8Array(size);
  }
}

function readdir(path, options) {
  const { withFileTypes, recursive, encoding } = optionsOf(options);
  const root = pathOf(path);
  if (!withFileTypes && !recursive)
    return encoding === "buffer" ? names(root).map((name) => Buffer.from(name)) : names(root);
  const found = [];
  const folders = [""];
  for (const folder of folders) {
    const parent = folder ? paths.join(root, folder) : root;
    for (const name of names(parent)) {
      const entry = new Dirent(name, parent, lstat(`${parent}/${name}`).mode);
      found.push(withFileTypes ? entry : paths.join(folder, name));
      if (recursive && entry.isDirectory()) folders.push(paths.join(folder, name));
    }
  }
  return found;
}

// With `recursive`, returns the first folder that it made.
function mkdir(given, options) {
  const { recursive, mode = 0o777 } = typeof options === "object" && options !== null ? options : { mode: options };
  const path = pathOf(given);
  let result = native.mkdir(path, modeOf(mode));
  let first = path;
  if (recursive && result === errno.ENOENT && paths.dirname(path) !== path) {
    first = mkdir(paths.dirname(path), options);
    result = native.mkdir(path, modeOf(mode));
  }
  if (recursive && result === errno.EEXIST && stat(path).isDirectory()) return undefined;
  check(result, "mkdir", path);
  return recursive ? first : undefined;
}

function mkdtemp(prefix) {
  const path = pathOf(prefix) + require("crypto").randomBytes(12).toString("base64").replace(/\W/g, "").slice(0, 6);
  check(native.mkdir(path, 0o700), "mkdtemp", path);
  return path;
}

const unlink = (path) => void check(native.unlink(pathOf(path)), "unlink", pathOf(path));

function rmdir(path, options) {
  if (options?.recursive) rm(path, options);
  else check(native.rmdir(pathOf(path)), "rmdir", pathOf(path));
}

function rm(given, { recursive = false, force = false } = {}) {
  const path = pathOf(given);
  const status = lstat(path, { throwIfNoEntry: !force });
  if (!status) return undefined;
  if (!status.isDirectory()) return unlink(path);
  if (!recursive)
    throw Object.assign(
      coded(Error, "ERR_FS_EISDIR", `Path is a directory: rm returned EISDIR (is a directory) ${path}`),
      { errno: -errno.EISDIR, syscall: "rm", path },
    );
  for (const name of names(path)) rm(`${path}/${name}`, { recursive, force });
  return rmdir(path);
}

function copyFile(source, target, flags = 0) {
  try {
    const { mode } = stat(source);
    writeFile(target, readFile(source), { flag: flags & constants.COPYFILE_EXCL ? "wx" : "w" });
    chmod(target, mode);
  } catch (error) {
    throw error.errno ? systemError(error.errno, "copyfile", pathOf(source), pathOf(target)) : error;
  }
}

function cp(from, to, options = {}) {
  const [source, target] = [pathOf(from), pathOf(to)];
  if (options.filter?.(source, target) === false) return;
  const status = options.dereference ? stat(source) : lstat(source);
  mkdir(paths.dirname(target), { recursive: true });
  if (status.isDirectory()) {
    if (!options.recursive)
      throw coded(Error, "ERR_FS_EISDIR", `Recursive option not enabled, cannot copy a directory: ${source}`);
    if (`${paths.resolve(target)}/`.startsWith(`${paths.resolve(source)}/`))
      throw coded(Error, "ERR_FS_CP_EINVAL", `Cannot copy ${source} to a subdirectory of self ${target}`);
    mkdir(target, { recursive: true, mode: status.mode });
    for (const name of names(source)) cp(paths.join(source, name), paths.join(target, name), options);
  } else if (options.force === false && exists(target)) {
    if (options.errorOnExist) throw systemError(errno.EEXIST, "cp", target);
  } else if (status.isSymbolicLink()) {
    const destination = readlink(source);
    if (lstat(target, { throwIfNoEntry: false })?.isSymbolicLink()) unlink(target);
    symlink(options.verbatimSymlinks ? destination : paths.resolve(paths.dirname(source), destination), target);
  } else {
    copyFile(source, target);
    if (options.preserveTimestamps) utimes(target, status.atime, status.mtime);
  }
}

function statfs(path) {
  const amounts = new BigInt64Array(4);
  native.disk((stat(path), new Uint8Array(amounts.buffer)));
  const [bytes, usedBytes, files, usedFiles] = Array.from(amounts, Number);
  const [blocks, bfree] = [bytes, bytes - usedBytes].map((size) => Math.floor(size / BLOCK));
  return { type: 0, bsize: BLOCK, blocks, bfree, bavail: bfree, files, ffree: files - usedFiles };
}

function exists(path) {
  try {
    return native.access(pathOf(path), 0) === 0;
  } catch {
    return false;
  }
}

const onTwoPaths = (name) => (first, second) =>
  void check(native[name](pathOf(first), pathOf(second)), name, pathOf(first), pathOf(second));
const symlink = onTwoPaths("symlink");
const readlink = (path) => textFrom(native.readlink, "readlink", path);
const chmod = (path, mode) =>
  void check(native.chmod(WORKING_FOLDER, pathOf(path), modeOf(mode)), "chmod", pathOf(path));
const changeOwner = (call, follow) => (path, uid, gid) =>
  void check(native.chown(WORKING_FOLDER, pathOf(path), uid, gid, follow), call, pathOf(path));
const changeTimes = (call, follow) => (path, atime, mtime) =>
  void check(native.utimes(pathOf(path), microseconds(atime), microseconds(mtime), follow), call, pathOf(path));
const utimes = changeTimes("utime", 1);
const ftruncate = (fd, size = 0) => void check(native.ftruncate(fd, size), "ftruncate");

const onPaths = {
  access: (path, mode = 0) => void check(native.access(pathOf(path), mode), "access", pathOf(path)),
  appendFile: (file, data, options) => writeFile(file, data, { flag: "a", ...optionsOf(options) }),
  chmod,
  chown: changeOwner("chown", 1),
  copyFile,
  cp,
  lchown: changeOwner("lchown", 0),
  link: onTwoPaths("link"),
  lstat,
  lutimes: changeTimes("lutime", 0),
  mkdir,
  mkdtemp,
  open,
  readdir,
  readFile,
  readlink,
  realpath: (path) => textFrom(native.realpath, "realpath", pathOf(path) || "."),
  rename: onTwoPaths("rename"),
  rm,
  rmdir,
  stat,
  statfs,
  symlink,
  truncate: (path, size) => withFile(path, "r+", undefined, (fd) => ftruncate(fd, size)),
  unlink,
  utimes,
  writeFile,
};
const onDescriptors = {
  close: (fd) => void check(native.close(fd), "close"),
  fchmod: (fd, mode) => void check(native.fchmod(fd, modeOf(mode)), "fchmod"),
  fchown: (fd, uid, gid) => void check(native.fchown(fd, uid, gid), "fchown"),
  fstat,
  fsync: (fd) => void fstat(fd), // Files are in memory, so there is only the descriptor to check.
  ftruncate,
  futimes: (fd, atime, mtime) => utimes((fstat(fd), openedPaths.get(fd) ?? `/proc/self/fd/${fd}`), atime, mtime),
  read,
  readv,
  write,
  writev: (fd, buffers, position) => write(fd, Buffer.concat(buffers.map((each) => bytesOf(each))), { position }),
};

module.exports = { onPaths, onDescriptors, exists, optionsOf, pathOf };
