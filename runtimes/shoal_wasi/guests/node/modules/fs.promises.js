// `fs/promises`. The work is done at once, and the promise settles on a later turn of the loop.
const { Dir, constants } = require("internal/file_types");
const { onDescriptors, onPaths } = require("internal/files");
const { timers } = require("internal/loop");

function later(work) {
  return new Promise((resolve, reject) => {
    try {
      timers.setImmediate(resolve, work());
    } catch (error) {
      timers.setImmediate(reject, error);
    }
  });
}

class FileHandle {
  constructor(fd) {
    this.fd = fd;
  }

  read(buffer, ...rest) {
    if (!ArrayBuffer.isView(buffer)) return this.read(buffer?.buffer ?? Buffer.alloc(1 << 14), buffer);
    return later(() => ({ bytesRead: onDescriptors.read(this.fd, buffer, ...rest), buffer }));
  }

  write(buffer, ...rest) {
    return later(() => ({ bytesWritten: onDescriptors.write(this.fd, buffer, ...rest), buffer }));
  }

  writev(buffers, position) {
    return later(() => ({ bytesWritten: onDescriptors.writev(this.fd, buffers, position), buffers }));
  }

  close() {
    const { fd } = this;
    this.fd = -1;
    return later(() => void (fd < 0 || onDescriptors.close(fd)));
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  createReadStream(options) {
    return require("fs").createReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options) {
    return require("fs").createWriteStream(undefined, { ...options, fd: this });
  }

  readLines(options) {
    return require("readline").createInterface({ input: this.createReadStream(options) });
  }
}

const { readFile, writeFile, appendFile } = onPaths;
const { fchmod, fchown, fstat, fsync, ftruncate, futimes } = onDescriptors;
for (const [name, work] of Object.entries({
  readFile,
  writeFile,
  appendFile,
  datasync: fsync,
  utimes: futimes,
  chmod: fchmod,
  chown: fchown,
  stat: fstat,
  sync: fsync,
  truncate: ftruncate,
})) {
  FileHandle.prototype[name] = function (...args) {
    return later(() => work(this.fd, ...args));
  };
}

const promises = { constants };
for (const [name, work] of Object.entries(onPaths))
  promises[name] = (file, ...args) => later(() => work(file instanceof FileHandle ? file.fd : file, ...args));
for (const name of ["writeFile", "appendFile"]) {
  const write = promises[name];
  promises[name] = async (file, data, options) => {
    const isWhole =
      typeof data !== "object" ||
      !(data?.[Symbol.asyncIterator] || data?.[Symbol.iterator]) ||
      ArrayBuffer.isView(data);
    return write(file, isWhole ? data : await require("stream/consumers").buffer(data), options);
  };
}
promises.watch = async function* (path, options) {
  const watcher = require("fs").watch(path, options);
  try {
    for await (const [eventType, filename] of require("events").on(watcher, "change", options))
      yield { eventType, filename };
  } finally {
    watcher.close();
  }
};
promises.open = (...args) => later(() => new FileHandle(onPaths.open(...args)));
promises.opendir = (path, options) =>
  later(() => new Dir(path, onPaths.readdir(path, { ...options, withFileTypes: true })));

module.exports = promises;
