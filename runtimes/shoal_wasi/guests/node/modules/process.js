// `process`.
const EventEmitter = require("events");
const path = require("path");
const { ReadStream, WriteStream } = require("internal/descriptors");
const { check } = require("internal/errors");
const loop = require("internal/loop");
const signals = require("internal/signals");
const users = require("internal/users");

const WORKING_FOLDER = -2;
const variables = {};
let startedAt = 0;
let exiting = false;

class process extends EventEmitter {}
const self = new process();

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = native.monotonic_ns() - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(native.monotonic_ns());

function standardOutput(fd) {
  const stream = new WriteStream(fd, { closes: false, decodeStrings: false });
  // Plain text needs no queue, since the write blocks until it is done. One that fails is tried again the general way.
  stream.write = function (text, ...rest) {
    const isPlain = typeof text === "string" && !rest.length && !this._writableState.corks && !this.destroyed;
    const size = isPlain ? native.write(fd, text.toWellFormed()) : -1;
    if (size < 0) return WriteStream.prototype.write.call(this, text, ...rest);
    this.bytesWritten += size;
    return true;
  };
  // An error is emitted on the next tick, which a loop that only prints would never reach.
  stream._destroy = (error, done) => {
    if (error && !stream.listenerCount("error")) loop.hooks.uncaught(error);
    done(error);
  };
  // Ending it only tells its listeners, as `pipeline` needs.
  stream.end = function (...args) {
    const callback = typeof args.at(-1) === "function" ? args.pop() : null;
    if (args[0]) this.write(...args);
    if (callback) loop.nextTick(callback);
    return this;
  };
  return stream;
}

function memoryUsage() {
  const used = native.heapSize();
  return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
}

Object.assign(self, {
  title: "node",
  // The release whose interface this follows. Scripts test it to choose what to use.
  version: "v20.0.0",
  versions: { node: "20.0.0", quickjs: native.engineVersion },
  release: { name: "node" },
  platform: "linux",
  arch: "wasm32",
  execPath: "/usr/bin/node",
  execArgv: [],
  argv: ["/usr/bin/node"],
  exitCode: undefined,
  env: new Proxy(variables, {
    set(target, name, value) {
      target[name] = String(value);
      if (name === "TZ") native.set_zone(target.TZ);
      return true;
    },
  }),
  stdin: new ReadStream(0, { closes: false }),
  stdout: standardOutput(1),
  stderr: standardOutput(2),
  nextTick: loop.nextTick,
  hrtime,
  memoryUsage,
  uptime: () => (loop.now() - startedAt) / 1000,
  cwd: () => path.resolve(),
  chdir: (folder) => void check(native.chdir(WORKING_FOLDER, folder), "chdir", path.resolve(), folder),
  kill: (pid, signal = "SIGTERM") => check(native.kill(pid, signals.signalNumber(signal)), "kill") === 0,
  abort: () => native.kill(self.pid, signals.numbers.SIGABRT),
  getuid: () => users.credentials()[0],
  geteuid: () => users.credentials()[0],
  getgid: () => users.credentials()[1],
  getegid: () => users.credentials()[1],
  getgroups: () => users.credentials().slice(2),
  setuid: users.setuid,
  setgid: users.setgid,

  umask(mask) {
    const previous = native.umask(typeof mask === "string" ? parseInt(mask, 8) : (mask ?? 0));
    if (mask === undefined) native.umask(previous);
    return previous;
  },

  exit(code) {
    if (code !== undefined) self.exitCode = code;
    if (!exiting) {
      exiting = true;
      self.emit("exit", Number(self.exitCode ?? 0));
    }
    native.exit(Number(self.exitCode ?? 0));
  },

  emitWarning(warning, type = "Warning") {
    const error = warning instanceof Error ? warning : Object.assign(new Error(warning), { name: type.type ?? type });
    self.stderr.write(`(node:${self.pid}) ${error.name}: ${error.message}\n`);
    loop.nextTick(() => self.emit("warning", error));
  },

  loadEnvFile(file = ".env") {
    const assignments = /^\s*(?:export\s+)?(\w+)\s*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\n]*))/gm;
    for (const [, name, double, single, bare] of require("fs").readFileSync(file, "utf8").matchAll(assignments)) {
      self.env[name] ??= double?.replaceAll("\\n", "\n") ?? single ?? bare.trim();
    }
  },
});

Object.defineProperties(self, {
  pid: { get: () => native.getpid(0), enumerable: true },
  ppid: { get: () => native.getpid(1), enumerable: true },
  // All that differs from one run of the warm image to the next.
  _start: {
    value(program, environment) {
      startedAt = loop.now();
      self.argv0 = program;
      for (const entry of environment) {
        const equals = entry.indexOf("=");
        variables[entry.slice(0, equals)] = entry.slice(equals + 1);
      }
    },
  },
});

self.on(
  "removeListener",
  (name) =>
    Object.hasOwn(signals.numbers, name) && native.catchSignal(signals.numbers[name], self.listenerCount(name) > 0),
);
self.on(
  "newListener",
  (name) => Object.hasOwn(signals.numbers, name) && native.catchSignal(signals.numbers[name], true),
);

module.exports = self;
