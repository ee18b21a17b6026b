// What `fs` returns about a file, and its flags.
const { coded } = require("internal/errors");

const TYPES = {
  File: 0o100000,
  Directory: 0o040000,
  SymbolicLink: 0o120000,
  CharacterDevice: 0o020000,
  BlockDevice: 0o060000,
  FIFO: 0o010000,
  Socket: 0o140000,
};
const TYPE_MASK = 0o170000;

// Linux's values, which scripts see, each with wasi-libc's.
const FLAGS = {
  O_CREAT: [64, 1 << 12],
  O_EXCL: [128, 4 << 12],
  O_TRUNC: [512, 8 << 12],
  O_APPEND: [1024, 1],
  O_NONBLOCK: [2048, 4],
  O_DIRECTORY: [65536, 2 << 12],
  O_NOFOLLOW: [131072, 1 << 24],
};
const ACCESS_MODES = [0x04000000, 0x10000000, 0x14000000];

const constants = {
  ...{ F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1, COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2, O_RDONLY: 0, O_WRONLY: 1, O_RDWR: 2 },
  ...Object.fromEntries(Object.entries(FLAGS).map(([name, [value]]) => [name, value])),
  ...{ S_IFMT: TYPE_MASK, S_IFREG: TYPES.File, S_IFDIR: TYPES.Directory, S_IFLNK: TYPES.SymbolicLink },
  ...{ S_IFCHR: TYPES.CharacterDevice, S_IFBLK: TYPES.BlockDevice, S_IFIFO: TYPES.FIFO, S_IFSOCK: TYPES.Socket },
  ...{ S_IRWXU: 0o700, S_IRWXG: 0o70, S_IRWXO: 7 },
  ...{
    S_IRUSR: 0o400,
    S_IWUSR: 0o200,
    S_IXUSR: 0o100,
    S_IRGRP: 0o40,
    S_IWGRP: 0o20,
    S_IXGRP: 0o10,
    S_IROTH: 4,
    S_IWOTH: 2,
    S_IXOTH: 1,
  },
};

function flagsFromText(text) {
  if (!/^[rwa]s?x?\+?$/.test(text))
    throw coded(TypeError, "ERR_INVALID_ARG_VALUE", `The argument 'flags' is invalid. Received '${text}'`);
  const { O_CREAT, O_TRUNC, O_APPEND, O_EXCL, O_WRONLY, O_RDWR } = constants;
  const access = text.endsWith("+") ? O_RDWR : text[0] === "r" ? 0 : O_WRONLY;
  return access | { r: 0, w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND }[text[0]] | (text.includes("x") ? O_EXCL : 0);
}

function openFlags(given) {
  const flags = typeof given === "number" ? given : flagsFromText(given);
  return Object.values(FLAGS).reduce(
    (all, [linux, wasi]) => (flags & linux ? all | wasi : all),
    ACCESS_MODES[flags & 3],
  );
}

class Stats {
  constructor([dev, mode, nlink, uid, gid, ino, size, blocks, atimeMs, mtimeMs, ctimeMs, blksize]) {
    Object.assign(this, {
      dev,
      mode,
      nlink,
      uid,
      gid,
      rdev: 0,
      blksize,
      ino,
      size,
      blocks,
      atimeMs,
      mtimeMs,
      ctimeMs,
      birthtimeMs: ctimeMs,
    });
  }
}
for (const time of ["atime", "mtime", "ctime", "birthtime"]) {
  Object.defineProperty(Stats.prototype, time, {
    get() {
      return new Date(Math.round(Number(this[`${time}Ms`])));
    },
    set(value) {
      Object.defineProperty(this, time, { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

class BigIntStats extends Stats {
  constructor(fields) {
    super(fields);
    for (const [name, value] of Object.entries(this)) {
      this[name] = BigInt(Math.floor(value));
      if (name.endsWith("Ms")) this[name.replace(/Ms$/, "Ns")] = BigInt(Math.round(value * 1e3)) * 1000n;
    }
  }
}

class Dirent {
  constructor(name, parentPath, mode) {
    Object.assign(this, { name, parentPath, path: parentPath });
    Object.defineProperty(this, "mode", { value: mode });
  }
}

class Dir {
  #entries;

  constructor(path, entries) {
    this.path = path;
    this.#entries = entries.reverse();
  }

  readSync() {
    return this.#entries.pop() ?? null;
  }

  closeSync() {
    this.#entries = [];
  }

  read(callback) {
    const entry = this.readSync();
    return callback ? process.nextTick(callback, null, entry) : Promise.resolve(entry);
  }

  close(callback) {
    this.closeSync();
    return callback ? process.nextTick(callback, null) : Promise.resolve();
  }

  async *[Symbol.asyncIterator]() {
    while (this.#entries.length) yield this.readSync();
  }
}

for (const [name, type] of Object.entries(TYPES)) {
  for (const { prototype } of [Stats, Dirent]) {
    prototype[`is${name}`] = function () {
      return (Number(this.mode) & TYPE_MASK) === type;
    };
  }
}

module.exports = { BigIntStats, Dir, Stats, Dirent, constants, openFlags };
