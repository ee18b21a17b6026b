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
    return later(() => ({ bytesRead: onDescriptors.read(this.fd, buffer, ...rest), buffer }));
  }

  write(buffer, ...rest) {
    return later(() => ({ bytesWritten: onDescriptors.write(this.fd, buffer, ...rest), buffer }));
  }

  createReadStream(options) {
    return require("fs").createReadStream(undefined, { ...options, fd: this.fd, autoClose: false });
  }

  createWriteStream(options) {
    return require("fs").createWriteStream(undefined, { ...options, fd: this.fd, autoClose: false });
  }

  readLines(options) {
    return require("readline").createInterface({ input: this.createReadStream(options) });
  }
}

const { readFile, writeFile, appendFile } = onPaths;
const { close, fchmod, fchown, fstat, fsync, ftruncate } = onDescriptors;
for (const [name, work] of Object.entries({
  readFile,
  writeFile,
  appendFile,
  close,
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
for (const [name, work] of Object.entries(onPaths)) promises[name] = (...args) => later(() => work(...args));
promises.open = (...args) => later(() => new FileHandle(onPaths.open(...args)));
promises.opendir = (path, options) =>
  later(() => new Dir(path, onPaths.readdir(path, { ...options, withFileTypes: true })));

module.exports = promises;
