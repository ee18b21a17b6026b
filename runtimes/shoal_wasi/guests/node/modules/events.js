// EventEmitter. Packages read `_events`, so it is laid out as in Node: one listener alone, or several in an array.
const { defineLazily, extend, from } = require("internal/define");
const { AbortError, coded, outOfRange, requireType } = require("internal/errors");

const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const CAPTURES = Symbol("kCapture");

function EventEmitter(options) {
  EventEmitter.init.call(this, options);
}

function init(options) {
  if (!this._events || this._events === Object.getPrototypeOf(this)._events) {
    this._events = Object.create(null);
    this._eventsCount = 0;
  }
  this._maxListeners ??= undefined;
  if (options?.captureRejections ?? EventEmitter.captureRejections) this[CAPTURES] = true;
}

function listenersOf(emitter, name) {
  const found = emitter._events?.[name];
  return typeof found === "function" ? [found] : (found ?? []);
}

// Lists are replaced, never changed, so that `emit` can walk one while listeners come and go.
function store(emitter, name, listeners) {
  if (!emitter._events) init.call(emitter);
  emitter._eventsCount += Number(listeners.length > 0) - Number(name in emitter._events);
  if (listeners.length) emitter._events[name] = listeners.length > 1 ? listeners : listeners[0];
  else delete emitter._events[name];
}

function add(emitter, name, listener, first) {
  requireType("listener", "function", listener);
  if (emitter._events?.newListener) emitter.emit("newListener", name, listener.listener ?? listener);
  const others = listenersOf(emitter, name);
  store(emitter, name, first ? [listener, ...others] : [...others, listener]);
  if (others.length && others.length === maxListenersOf(emitter)) warnOfLeak(emitter, name, others.length + 1);
  return emitter;
}

const maxListenersOf = (emitter) => emitter._maxListeners ?? EventEmitter.defaultMaxListeners;

function warnOfLeak(emitter, type, count) {
  const message =
    `Possible EventEmitter memory leak detected. ${count} ${String(type)} listeners added to ` +
    `[${emitter.constructor?.name}]. MaxListeners is ${count - 1}. Use emitter.setMaxListeners() to increase limit`;
  const details = { name: "MaxListenersExceededWarning", emitter, type, count };
  require("process").emitWarning(Object.assign(new Error(message), details));
}

function onlyOnce(emitter, name, listener) {
  let fired = false;
  function wrapper(...args) {
    if (fired) return undefined;
    fired = true;
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  }
  wrapper.listener = requireType("listener", "function", listener);
  return wrapper;
}

function raiseUnhandled(error) {
  if (error instanceof Error || native.kindOf(error) === "Error") throw error;
  const message = `Unhandled error. (${require("internal/inspect").inspect(error)})`;
  throw Object.assign(coded(Error, "ERR_UNHANDLED_ERROR", message), { context: error });
}

function capture(emitter, promise, name, args) {
  const report = (error) =>
    emitter[captureRejectionSymbol]
      ? emitter[captureRejectionSymbol](error, name, ...args)
      : emitter.emit("error", error);
  promise.then(undefined, (error) => require("process").nextTick(report, error));
}

extend(EventEmitter, null, {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  addListener(name, listener) {
    return add(this, name, listener, false);
  },
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },
  once(name, listener) {
    this.on(name, onlyOnce(this, name, listener));
    return this;
  },
  prependOnceListener(name, listener) {
    this.prependListener(name, onlyOnce(this, name, listener));
    return this;
  },
  removeListener(name, listener) {
    requireType("listener", "function", listener);
    const listeners = listenersOf(this, name);
    const index = listeners.findLastIndex((other) => other === listener || other.listener === listener);
    if (index < 0) return this;
    store(this, name, listeners.toSpliced(index, 1));
    if (this._events.removeListener) this.emit("removeListener", name, listener.listener ?? listener);
    return this;
  },
  removeAllListeners(...names) {
    const last = (name) => Number(name === "removeListener");
    for (const name of names.length ? names : Reflect.ownKeys(this._events ?? {}).sort((a, b) => last(a) - last(b)))
      for (const listener of listenersOf(this, name).toReversed()) this.removeListener(name, listener);
    return this;
  },
  emit(name, ...args) {
    if (name === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...args);
    const found = this._events?.[name];
    if (found === undefined) return name === "error" ? raiseUnhandled(args[0]) : false;
    for (const listener of typeof found === "function" ? [found] : found) {
      const result = listener.apply(this, args);
      if (result && this[CAPTURES] && name !== "error" && typeof result.then === "function")
        capture(this, result, name, args);
    }
    return true;
  },
  rawListeners(name) {
    return [...listenersOf(this, name)];
  },
  listeners(name) {
    return listenersOf(this, name).map((listener) => listener.listener ?? listener);
  },
  listenerCount(name, only) {
    const listeners = listenersOf(this, name);
    return only ? listeners.filter((each) => each === only || each.listener === only).length : listeners.length;
  },
  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },
  setMaxListeners(count) {
    if (!(requireType("setMaxListeners", "number", count) >= 0)) throw outOfRange("setMaxListeners", ">= 0", count);
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return maxListenersOf(this);
  },
});
EventEmitter.prototype.on = EventEmitter.prototype.addListener;
EventEmitter.prototype.off = EventEmitter.prototype.removeListener;

// Listens on emitters and event targets alike. Returns the function that stops it all.
function listen(...subscriptions) {
  const stops = subscriptions
    .filter(([source]) => source)
    .map(([source, name, listener]) => {
      const [start, stop] = source.on ? ["on", "removeListener"] : ["addEventListener", "removeEventListener"];
      source[start](name, listener);
      return () => source[stop](name, listener);
    });
  return () => stops.forEach((stop) => stop());
}

function once(emitter, name, { signal } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new AbortError(signal);
    const stop = listen(
      [emitter, name, (...args) => (stop(), resolve(args))],
      [name !== "error" && emitter.on && emitter, "error", (error) => (stop(), reject(error))],
      [signal, "abort", () => (stop(), reject(new AbortError(signal)))],
    );
  });
}

// Yields the arguments of each event, until one of the events in `close`.
function on(emitter, name, { signal, close = [] } = {}) {
  if (signal?.aborted) throw new AbortError(signal);
  const [events, readers] = [[], []];
  let [ended, failure] = [false, null];

  function serve() {
    while (readers.length && (events.length || ended)) {
      const { resolve, reject } = readers.shift();
      if (events.length) resolve({ value: events.shift(), done: false });
      else if (!failure) resolve({ value: undefined, done: true });
      else failure = reject(failure);
    }
  }
  function end(error) {
    [ended, failure] = [true, error];
    stop();
    serve();
    return Promise.resolve({ value: undefined, done: true });
  }
  const stop = listen(
    [emitter, name, (...args) => serve(events.push(args))],
    [name !== "error" && emitter.on && emitter, "error", end],
    [signal, "abort", () => end(new AbortError(signal))],
    ...close.map((event) => [emitter, event, () => end()]),
  );
  return {
    next: () => new Promise((resolve, reject) => serve(readers.push({ resolve, reject }))),
    return: () => end(),
    throw: end,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

function addAbortListener(signal, listener) {
  if (signal.aborted) queueMicrotask(listener);
  else signal.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

function setMaxListeners(count = EventEmitter.defaultMaxListeners, ...targets) {
  if (!targets.length) EventEmitter.defaultMaxListeners = count;
  for (const target of targets) target._maxListeners = count;
}

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  init,
  once,
  on,
  addAbortListener,
  setMaxListeners,
  getMaxListeners: maxListenersOf,
  getEventListeners: (source, name) => source.listeners?.(name) ?? source[Symbol.for("shoal.listeners")](name),
  listenerCount: (emitter, name) => listenersOf(emitter, name).length,
  errorMonitor,
  captureRejectionSymbol,
  captureRejections: false,
  usingDomains: false,
  defaultMaxListeners: 10,
});
defineLazily(EventEmitter, from("internal/async_resources", "EventEmitterAsyncResource"));
