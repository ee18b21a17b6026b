// EventEmitter. It is a function, since older code inherits from it with `EventEmitter.call(this)`.
const { coded, requireType } = require("internal/errors");

function EventEmitter() {}

function tableOf(emitter) {
  if (!Object.hasOwn(emitter, "_events")) Object.defineProperty(emitter, "_events", { value: new Map() });
  return emitter._events;
}

// Lists are replaced, never changed, so that `emit` can walk one while listeners come and go.
function add(emitter, name, listener, first) {
  emitter.emit("newListener", name, requireType("listener", "function", listener).listener ?? listener);
  const listeners = emitter.rawListeners(name);
  tableOf(emitter).set(name, first ? [listener, ...listeners] : [...listeners, listener]);
  return emitter;
}

function onlyOnce(emitter, name, listener) {
  function wrapper(...args) {
    emitter.removeListener(name, wrapper);
    return listener.apply(emitter, args);
  }
  wrapper.listener = requireType("listener", "function", listener);
  return wrapper;
}

Object.assign(EventEmitter.prototype, {
  on(name, listener) {
    return add(this, name, listener, false);
  },
  addListener(name, listener) {
    return this.on(name, listener);
  },
  prependListener(name, listener) {
    return add(this, name, listener, true);
  },
  once(name, listener) {
    return this.on(name, onlyOnce(this, name, listener));
  },
  prependOnceListener(name, listener) {
    return this.prependListener(name, onlyOnce(this, name, listener));
  },
  removeListener(name, listener) {
    const listeners = this.rawListeners(name);
    const index = listeners.findLastIndex((other) => other === listener || other.listener === listener);
    if (index < 0) return this;
    if (listeners.length > 1) tableOf(this).set(name, listeners.toSpliced(index, 1));
    else tableOf(this).delete(name);
    this.emit("removeListener", name, listener);
    return this;
  },
  off(name, listener) {
    return this.removeListener(name, listener);
  },
  removeAllListeners(...names) {
    for (const name of names.length ? names : this.eventNames()) {
      for (const listener of this.rawListeners(name)) this.removeListener(name, listener);
    }
    return this;
  },
  emit(name, ...args) {
    const listeners = tableOf(this).get(name);
    if (!listeners && name === "error") {
      if (args[0] instanceof Error) throw args[0];
      throw coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${require("internal/inspect").inspect(args[0])})`);
    }
    if (listeners) for (const listener of listeners) listener.apply(this, args);
    return Boolean(listeners);
  },
  rawListeners(name) {
    return [...(tableOf(this).get(name) ?? [])];
  },
  listeners(name) {
    return this.rawListeners(name).map((listener) => listener.listener ?? listener);
  },
  listenerCount(name) {
    return tableOf(this).get(name)?.length ?? 0;
  },
  eventNames() {
    return [...tableOf(this).keys()];
  },
  setMaxListeners(count) {
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
});

function once(emitter, name) {
  return new Promise((resolve, reject) => {
    if (!emitter.once) return emitter.addEventListener(name, (event) => resolve([event]), { once: true });
    if (name !== "error") emitter.once("error", reject);
    return emitter.once(name, (...args) => {
      emitter.removeListener("error", reject);
      resolve(args);
    });
  });
}

// Yields the arguments of each event, until one of the events in `close`.
function on(emitter, name, { close = [] } = {}) {
  let [waiting, ended, failure, wake] = [[], false, null, null];
  const listeners = [
    [name, (...args) => waiting.push(args)],
    ["error", (error) => (failure = error)],
    ...close.map((event) => [event, () => (ended = true)]),
  ].map(([event, note]) => [event, (...args) => (note(...args), wake?.())]);
  for (const [event, listener] of listeners) emitter.on(event, listener);

  return (async function* () {
    try {
      while (waiting.length || !(ended || failure)) {
        if (!waiting.length) await new Promise((resolve) => (wake = resolve));
        const batch = waiting;
        waiting = [];
        for (const args of batch) yield args;
      }
      if (failure) throw failure;
    } finally {
      for (const [event, listener] of listeners) emitter.removeListener(event, listener);
    }
  })();
}

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  once,
  on,
  getEventListeners: (emitter, name) => emitter.listeners(name),
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  defaultMaxListeners: 10,
});
