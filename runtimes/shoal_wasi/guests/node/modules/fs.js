// `fs`: each function both synchronous and with a callback, and file streams.
const { ReadStream, WriteStream, readChunk } = require("internal/descriptors");
const { requireType } = require("internal/errors");
const { Dir, Dirent, Stats, constants } = require("internal/file_types");
const { exists, onDescriptors, onPaths, optionsOf } = require("internal/files");
const { nextTick, timers } = require("internal/loop");

const fs = { Dirent, Stats, ReadStream, WriteStream, constants, existsSync: exists, promises: require("fs/promises") };

function withCallback(name, work) {
  return (...args) => {
    const callback = name === "close" && args.length < 2 ? () => {} : requireType("cb", "function", args.pop());
    let outcome;
    try {
      const result = work(...args);
      outcome =
        result === undefined ? [null] : name === "read" || name === "write" ? [null, result, args[1]] : [null, result];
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

// A stream reports a file that will not open through its "error" event.
function openStream(Type, path, { fd, flags, mode, autoClose = true, start, ...options }) {
  let failure;
  try {
    fd ??= onPaths.open(path, flags, mode);
    for (let left = start ?? 0; left > 0;) left -= readChunk(fd, Math.min(left, 1 << 16))?.length ?? left;
  } catch (error) {
    failure = error;
  }
  const stream = Object.assign(new Type(fd ?? -1, { closes: autoClose, ...options }), { path });
  if (failure) return stream.destroy(failure);
  nextTick(() => {
    stream.emit("open", fd);
    stream.emit("ready");
  });
  return stream;
}

fs.createReadStream = (path, options) => {
  const { start = 0, end = Infinity, ...rest } = optionsOf(options);
  return openStream(ReadStream, path, { flags: "r", start, remaining: end - start + 1, ...rest });
};
fs.createWriteStream = (path, options) => openStream(WriteStream, path, { flags: "w", ...optionsOf(options) });

module.exports = fs;
