// The event loop: ticks, microtasks, timers, descriptors and immediates, in Node's order.
const { requireType } = require("internal/errors");

const POLL_IN = 1;
const POLL_OUT = 2;
const LONGEST_DELAY = 2 ** 31 - 1;

let ticks = [];
let immediates = [];
const timers = []; // sorted, with the next one due at the end
const timersById = new Map();
const watchers = new Map(); // descriptor to { events, callback }
const rejections = new Map();
const hooks = { uncaught: null, unhandledRejection: null, signals: null };
let lastId = 0;

const now = () => native.monotonic_ns() / 1e6;

class Timeout {
  #id = ++lastId;
  #referenced = true;

  constructor(callback, delay, args, repeats) {
    this._onTimeout = requireType("callback", "function", callback);
    this._idleTimeout = delay >= 1 && delay <= LONGEST_DELAY ? Math.trunc(delay) : 1;
    this._timerArgs = args;
    this._repeat = repeats;
    this.refresh();
  }

  refresh() {
    this.close();
    this._due = now() + this._idleTimeout;
    timers.splice(firstDueBy(this._due), 0, this);
    timersById.set(this.#id, this);
    return this;
  }

  close() {
    if (timersById.delete(this.#id)) timers.splice(timers.indexOf(this, firstDueBy(this._due)), 1);
    return this;
  }

  ref() {
    this.#referenced = true;
    return this;
  }

  unref() {
    this.#referenced = false;
    return this;
  }

  hasRef() {
    return this.#referenced;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }
}

function firstDueBy(time) {
  let [low, high] = [0, timers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timers[middle]._due > time) low = middle + 1;
    else high = middle;
  }
  return low;
}

class Immediate {
  constructor(callback, args) {
    this._onImmediate = requireType("callback", "function", callback);
    this._argv = args;
    immediates.push(this);
  }
}

function guarded(callback, args = [], self = undefined) {
  try {
    callback.apply(self, args);
  } catch (error) {
    hooks.uncaught(error);
  }
}

// Runs a callback and then all that it has queued.
function turn(callback, args, self) {
  guarded(callback, args, self);
  do {
    while (ticks.length) {
      const batch = ticks;
      ticks = [];
      for (const [tick, tickArgs] of batch) guarded(tick, tickArgs);
    }
    guarded(native.runMicrotasks);
  } while (ticks.length || reportRejection());
}

function reportRejection() {
  if (!rejections.size) return false;
  const [promise, reason] = rejections.entries().next().value;
  rejections.delete(promise);
  guarded(hooks.unhandledRejection, [reason, promise]);
  return true;
}

function runTimers() {
  const time = timers.length && now();
  while (timers.length && timers.at(-1)._due <= time) {
    const timer = timers.at(-1);
    if (timer._repeat) timer.refresh();
    else timer.close();
    turn(timer._onTimeout, timer._timerArgs, timer);
  }
}

// Waits for some of `wanted`, a list of [descriptor, events], and returns the descriptors that are ready.
function poll(wanted, timeout) {
  const words = Int32Array.from(wanted.flat());
  if (native.poll(new Uint8Array(words.buffer), timeout) <= 0) return [];
  return wanted.filter((_, index) => words[2 * index + 1] >>> 16).map(([fd]) => fd);
}

function runWatchers() {
  let timeout = timers.length ? Math.max(Math.ceil(timers.at(-1)._due - now()), 0) : -1;
  if (immediates.length || !isAlive()) timeout = 0;
  if (!timeout && !watchers.size) return;
  const wanted = [...watchers].map(([fd, { events }]) => [fd, events]);
  for (const fd of poll(wanted, timeout)) {
    const watcher = watchers.get(fd);
    if (watchers.delete(fd)) turn(watcher.callback);
  }
}

function runImmediates() {
  const batch = immediates;
  immediates = [];
  for (const immediate of batch) if (immediate._onImmediate) turn(immediate._onImmediate, immediate._argv);
}

function isAlive() {
  return immediates.length > 0 || watchers.size > 0 || timers.some((timer) => timer.hasRef());
}

function run() {
  while (isAlive()) {
    runTimers();
    runWatchers();
    const signals = native.takeSignals();
    if (signals) turn(hooks.signals, [signals]);
    runImmediates();
  }
}

function clearTimeout(timer) {
  (timer instanceof Timeout ? timer : timersById.get(Number(timer)))?.close();
}

module.exports = {
  POLL_IN,
  POLL_OUT,
  hooks,
  now,
  turn,
  run,
  poll,
  isAlive,
  // Calls back once, when the descriptor is ready.
  watch: (fd, events, callback) => watchers.set(fd, { events, callback }),
  unwatch: (fd) => watchers.delete(fd),
  nextTick: (callback, ...args) => void ticks.push([requireType("callback", "function", callback), args]),
  trackRejection: (promise, reason, handled) =>
    handled ? rejections.delete(promise) : rejections.set(promise, reason),
  timers: {
    setTimeout: (callback, delay, ...args) => new Timeout(callback, Number(delay), args, false),
    setInterval: (callback, delay, ...args) => new Timeout(callback, Number(delay), args, true),
    setImmediate: (callback, ...args) => new Immediate(callback, args),
    clearTimeout,
    clearInterval: clearTimeout,
    clearImmediate(immediate) {
      if (immediate) immediate._onImmediate = null;
    },
  },
};
