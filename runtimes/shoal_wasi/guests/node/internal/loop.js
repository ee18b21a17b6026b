// The event loop: ticks, microtasks, timers, descriptors and immediates, in Node's order.
const { requireType } = require("internal/errors");

const POLL_IN = 1;
const POLL_OUT = 2;
const LONGEST_DELAY = 2 ** 31 - 1;

let ticks = [];
let immediates = [];
const timers = []; // sorted, with the next one due at the end
const timersById = new Map();
const watchers = { [POLL_IN]: new Map(), [POLL_OUT]: new Map() }; // descriptor to { callback, context }
const unreferenced = new Set(); // descriptors whose reading does not keep the program alive
const rejections = new Map();
const hooks = { uncaught: null, unhandledRejection: null, signals: null };
let lastId = 0;

const { asyncContext, swapAsyncContext } = native;
const enqueueMicrotask = globalThis.queueMicrotask;
const now = () => native.monotonic_ns() / 1e6;

class Timeout {
  #id = ++lastId;
  #referenced = true;

  constructor(callback, delay, args, repeats) {
    this._onTimeout = requireType("callback", "function", callback);
    this._idleTimeout = delay >= 1 && delay <= LONGEST_DELAY ? Math.trunc(delay) : 1;
    this._timerArgs = args;
    this._repeat = repeats ? this._idleTimeout : null;
    this._context = asyncContext();
    this.refresh();
  }

  refresh() {
    this.close();
    this._due = now() + this._idleTimeout;
    timers.splice(firstDueBy(this._due), 0, this);
    timersById.set(this.#id, this);
    this._destroyed = false;
    return this;
  }

  close() {
    if (timersById.delete(this.#id)) timers.splice(timers.indexOf(this, firstDueBy(this._due)), 1);
    this._destroyed = true;
    return this;
  }

  [Symbol.dispose]() {
    this.close();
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
  #referenced = true;

  constructor(callback, args) {
    this._onImmediate = requireType("callback", "function", callback);
    this._argv = args;
    this._context = asyncContext();
    immediates.push(this);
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
    return this.#referenced && this._onImmediate !== null;
  }
}

function guarded(callback, args = [], self = undefined, context = undefined) {
  swapAsyncContext(context);
  try {
    callback.apply(self, args);
  } catch (error) {
    hooks.uncaught(error);
  }
}

// Runs a callback and then all that it has queued.
function turn(callback, args, self, context) {
  guarded(callback, args, self, context);
  do {
    while (ticks.length) {
      const batch = ticks;
      ticks = [];
      for (const tick of batch) guarded(tick.callback, tick.args, undefined, tick.context);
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
    turn(timer._onTimeout, timer._timerArgs, timer, timer._context);
  }
}

// Waits for some of `wanted`, a list of [descriptor, events], and returns those that are ready.
function poll(wanted, timeout) {
  const words = Int32Array.from(wanted.flat());
  if (native.poll(new Uint8Array(words.buffer), timeout) <= 0) return [];
  return wanted.filter((_, index) => words[2 * index + 1] >>> 16);
}

function runWatchers() {
  let timeout = timers.length ? Math.max(Math.ceil(timers.at(-1)._due - now()), 0) : -1;
  if (immediates.length || !isAlive()) timeout = 0;
  const wanted = [];
  for (const events of [POLL_IN, POLL_OUT]) for (const fd of watchers[events].keys()) wanted.push([fd, events]);
  if (!timeout && !wanted.length) return;
  // A callback can close a descriptor and open another under its number, so each watcher is noted before any runs.
  const ready = poll(wanted, timeout).map(([fd, events]) => [fd, watchers[events], watchers[events].get(fd)]);
  for (const [fd, table, watcher] of ready)
    if (table.get(fd) === watcher && table.delete(fd)) turn(watcher.callback, [], undefined, watcher.context);
}

function runImmediates() {
  const batch = immediates;
  immediates = [];
  for (const immediate of batch) {
    const callback = immediate._onImmediate;
    immediate._onImmediate = null;
    if (callback) turn(callback, immediate._argv, immediate, immediate._context);
  }
}

const hasRef = (each) => each.hasRef();

function isAlive() {
  if (immediates.some(hasRef) || watchers[POLL_OUT].size || timers.some(hasRef)) return true;
  if (!watchers[POLL_IN].size) return false;
  return watchers[POLL_IN].keys().some((fd) => !unreferenced.has(fd));
}

function queueMicrotask(callback) {
  requireType("callback", "function", callback);
  const context = asyncContext();
  enqueueMicrotask(() => {
    guarded(callback, [], undefined, context);
    swapAsyncContext(undefined);
  });
}

function nextTick(callback, ...args) {
  ticks.push({ callback: requireType("callback", "function", callback), args, context: asyncContext() });
}

// Stops watching a descriptor, and closes it.
function close(fd) {
  for (const table of [watchers[POLL_IN], watchers[POLL_OUT], unreferenced]) table.delete(fd);
  return native.close(fd);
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
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer !== "object") timersById.get(Number(timer))?.close();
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
  watch: (fd, events, callback) => void watchers[events].set(fd, { callback, context: asyncContext() }),
  unwatch: (fd, events) => watchers[events].delete(fd),
  setReferenced: (fd, referenced) => void (referenced ? unreferenced.delete(fd) : unreferenced.add(fd)),
  close,
  nextTick,
  queueMicrotask,
  activeTimers: () => timers.filter(hasRef),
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
