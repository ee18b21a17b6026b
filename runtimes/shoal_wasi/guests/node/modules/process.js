// `process`.
const EventEmitter = require("events");
const { bindings, builtinName, loadBuiltin } = require("internal/builtins");
const { defineLazily, hide } = require("internal/define");
const { ReadStream, WriteStream } = require("internal/descriptors");
const { check, coded, unavailable } = require("internal/errors");
const loop = require("internal/loop");
const { known, options } = require("internal/options");
const signals = require("internal/signals");
const users = require("internal/users");

const WORKING_FOLDER = -2;
const variables = {};
let startedAt = 0;
let workingFolder = null;
let hasWarned = false;

function process() {}
Object.setPrototypeOf(process.prototype, EventEmitter.prototype);
const self = new process();
EventEmitter.call(self);
hide(self, Symbol.toStringTag, "process");

function currentFolder() {
  const out = new Uint8Array(4096);
  return native.decodeUtf8(out.subarray(0, check(native.getcwd(out), "uv_cwd")));
}

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = native.monotonic_ns() - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(native.monotonic_ns());

function standardOutput(fd) {
  const stream = new WriteStream(fd, { decodeStrings: false, autoDestroy: false });
  hide(stream, "_isStdio", true);
  // Plain text needs no queue, since the write blocks until it is done. One that fails is tried again the general way.
  stream.write = function (text, ...rest) {
    const state = stream._writableState;
    const isPlain = typeof text === "string" && !rest.length && !state.corked && !state.length;
    const size = isPlain ? native.write(fd, text.toWellFormed()) : -1;
    if (size >= 0) stream.bytesWritten += size;
    else WriteStream.prototype.write.call(stream, text, ...rest);
    // An error is emitted on the next tick, which a loop that only prints would never reach.
    if (state.errored && !stream.listenerCount("error")) loop.hooks.uncaught(state.errored);
    return !state.errored && !state.length;
  };
  stream.destroy = () => stream;
  // Ending it only tells its listeners, as `pipeline` needs.
  stream.end = function (...args) {
    const callback = typeof args.at(-1) === "function" ? args.pop() : null;
    if (args[0]) this.write(...args);
    if (callback) this.once("finish", callback);
    loop.nextTick(() => this.emit("finish"));
    return this;
  };
  return stream;
}

function memoryUsage() {
  const used = native.heapSize();
  return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
}

memoryUsage.rss = native.heapSize;

// The guest has one clock for both, so all the time since it started counts as its own.
function cpuUsage({ user, system } = { user: 0, system: 0 }) {
  return { user: Math.round((loop.now() - startedAt) * 1000) - user, system: 0 - system };
}

function printWarning({ name, message, code, detail, stack }) {
  if (options["--no-warnings"] || variables.NODE_NO_WARNINGS === "1") return;
  if (options["--disable-warning"].some((each) => each === code || each === name)) return;
  const traces = options["--trace-warnings"] || (name === "DeprecationWarning" && options["--trace-deprecation"]);
  const lines = [
    `(node:${self.pid}) ${code ? `[${code}] ` : ""}${traces ? stack : `${name}: ${message}`}`,
    ...(detail ? [detail] : []),
  ];
  const flag = name === "DeprecationWarning" ? "--trace-deprecation" : "--trace-warnings";
  if (!traces && !hasWarned) lines.push(`(Use \`node ${flag} ...\` to show where the warning was created)`);
  hasWarned = true;
  self.stderr.write(`${lines.join("\n")}\n`);
}

function emitWarning(warning, given, givenCode) {
  const {
    type = "Warning",
    code,
    detail,
  } = typeof given === "object"
    ? (given ?? {})
    : { type: typeof given === "string" ? given : undefined, code: givenCode };
  const error =
    typeof warning === "string"
      ? Object.assign(new Error(warning), { name: type }, typeof code === "string" && { code }, detail && { detail })
      : warning;
  if (error.name === "DeprecationWarning" && (self.noDeprecation || options["--no-deprecation"])) return;
  loop.nextTick(() => {
    if (error.name === "DeprecationWarning" && (self.throwDeprecation || options["--throw-deprecation"])) throw error;
    self.emit("warning", error);
  });
}

// Tools replace `exit`, so the natural end of a program does not go through it.
function finish() {
  if (!self._exiting) {
    self._exiting = true;
    self.emit("exit", Number(self.exitCode ?? 0));
  }
  self.reallyExit(Number(self.exitCode ?? 0));
}

Object.assign(self, {
  title: "node",
  // The release whose interface this follows. Scripts test it to choose what to use.
  version: "v20.20.0",
  versions: { node: "20.20.0", v8: "11.3.244.8", modules: "115", uv: "1.46.0", quickjs: native.engineVersion },
  release: { name: "node", lts: "Iron" },
  features: { inspector: false, debug: false, uv: true, ipv6: true, tls: false, require_module: true },
  config: { target_defaults: {}, variables: {} },
  _exiting: false,
  sourceMapsEnabled: false,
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
  cpuUsage,
  resourceUsage: () => ({ userCPUTime: cpuUsage().user, systemCPUTime: 0, maxRSS: native.heapSize() >> 10 }),
  constrainedMemory: () => require("os").totalmem(),
  availableMemory: () => require("os").freemem(),
  emitWarning,
  getBuiltinModule: (name) => (builtinName(name) ? loadBuiltin(builtinName(name)) : undefined),
  getActiveResourcesInfo: () => loop.activeTimers().map(() => "Timeout"),
  openStdin: () => self.stdin.resume(),
  hasUncaughtExceptionCaptureCallback: () => require("internal/uncaught").settings.capture !== null,
  setUncaughtExceptionCaptureCallback: (capture) => void (require("internal/uncaught").settings.capture = capture),

  binding(name) {
    if (!bindings[name]) throw unavailable(`process.binding("${name}")`);
    return bindings[name];
  },

  uptime: () => (loop.now() - startedAt) / 1000,
  cwd: () => (workingFolder ??= currentFolder()),
  chdir(folder) {
    check(native.chdir(WORKING_FOLDER, folder), "chdir", workingFolder ?? currentFolder(), folder);
    workingFolder = null;
  },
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
    finish();
  },

  reallyExit(code) {
    for (const work of self._beforeEnding.splice(0)) work();
    native.exit(code);
  },

  dlopen(module, file) {
    throw coded(Error, "ERR_DLOPEN_FAILED", `${file} is a native addon, which cannot be loaded in this sandbox`);
  },

  setSourceMapsEnabled(enabled) {
    require("internal/loading/source_maps").setEnabled((self.sourceMapsEnabled = enabled));
  },

  loadEnvFile(file = ".env") {
    const variables = require("util").parseEnv(require("fs").readFileSync(file, "utf8"));
    for (const [name, value] of Object.entries(variables)) self.env[name] ??= value;
  },
});

Object.defineProperties(self, {
  pid: { get: () => native.getpid(0), enumerable: true, configurable: true },
  ppid: { get: () => native.getpid(1), enumerable: true },
  _finish: { value: finish },
  _beforeEnding: { value: [] },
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

defineLazily(self, { allowedNodeEnvironmentFlags: () => new Set(known) });

self.on("warning", printWarning);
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
