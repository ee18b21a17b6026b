// `fs`: each function both synchronous and with a callback, and file streams.
const { requireType } = require("internal/errors");
const { ReadStream, WriteStream } = require("internal/file_streams");
const { Dir, Dirent, Stats, constants } = require("internal/file_types");
const { exists, onDescriptors, onPaths } = require("internal/files");
const { timers } = require("internal/loop");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
// These also give their callback the buffer, and are promised as an object with these fields.
const TRANSFERS = {
  read: ["bytesRead", "buffer"],
  readv: ["bytesRead", "buffers"],
  write: ["bytesWritten", "buffer"],
  writev: ["bytesWritten", "buffers"],
};
const fs = {
  Dir,
  Dirent,
  Stats,
  ReadStream,
  WriteStream,
  constants,
  existsSync: exists,
  promises: require("fs/promises"),
};

function withCallback(name, work) {
  return (...args) => {
    const callback = name === "close" && args.length < 2 ? () => {} : requireType("cb", "function", args.pop());
    let outcome;
    try {
      if (name === "read" && !ArrayBuffer.isView(args[1])) args.splice(1, 0, args[1]?.buffer ?? Buffer.alloc(1 << 14));
      const result = work(...args);
      outcome = result === undefined ? [null] : name in TRANSFERS ? [null, result, args[1]] : [null, result];
    } catch (error) {
      if (error instanceof TypeError) throw error;
      outcome = [error];
    }
    timers.setImmediate(callback, ...outcome);
  };
}

const opendir = (path, options) => new Dir(path, onPaths.readdir(path, { ...options, withFileTypes: true }));
for (const [name, work] of Object.entries({ opendir, fdatasync: onDescriptors.fsync, ...onPaths, ...onDescriptors })) {
  fs[`${name}Sync`] = work;
  fs[name] = withCallback(name, work);
}
for (const name of ["F_OK", "R_OK", "W_OK", "X_OK"]) fs[name] = constants[name];
fs.exists = (path, callback) => void timers.setImmediate(callback, exists(path));
fs.exists[PROMISIFIED] = async (path) => exists(path);
for (const [name, [count, data]] of Object.entries(TRANSFERS)) {
  fs[name][PROMISIFIED] = (...args) =>
    new Promise((resolve, reject) =>
      fs[name](...args, (error, size, buffer) => (error ? reject(error) : resolve({ [count]: size, [data]: buffer }))),
    );
}
fs.realpath.native = withCallback("realpath", onPaths.realpath);
fs.realpathSync.native = (path) => onPaths.realpath(path);
fs.createReadStream = (path, options) => new ReadStream(path, options);
fs.createWriteStream = (path, options) => new WriteStream(path, options);
fs.openAsBlob = async (path, options) => new Blob([onPaths.readFile(path)], options);
for (const name of ["watch", "watchFile", "unwatchFile"])
  fs[name] = (...args) => require("internal/file_watching")[name](...args);

module.exports = fs;
