// The events that Node shares with browsers, and aborting.
const { nextTick, now, timers } = require("internal/loop");

const dispatches = new WeakMap(); // for each event that has been dispatched: { target, currentTarget, isStopped }

class Event {
  #init;
  #isPrevented = false;

  constructor(type, options = {}) {
    const { bubbles, cancelable, composed } = options ?? {};
    this.#init = {
      type: String(type),
      bubbles: Boolean(bubbles),
      cancelable: Boolean(cancelable),
      composed: Boolean(composed),
      timeStamp: now(),
    };
  }

  static {
    const show = (name, get) =>
      Object.defineProperty(this.prototype, name, { get, configurable: true, enumerable: true });
    for (const name of ["type", "bubbles", "cancelable", "composed", "timeStamp"]) {
      show(name, function () {
        return this.#init[name];
      });
    }
    for (const name of ["target", "currentTarget"]) {
      show(name, function () {
        return dispatches.get(this)?.[name] ?? null;
      });
    }
  }

  get defaultPrevented() {
    return this.#isPrevented;
  }

  get eventPhase() {
    return this.currentTarget ? 2 : 0;
  }

  preventDefault() {
    this.#isPrevented = this.cancelable;
  }

  // An event goes to one target only, so there is nothing further to stop.
  stopPropagation() {}

  stopImmediatePropagation() {
    if (dispatches.has(this)) dispatches.get(this).isStopped = true;
  }

  composedPath() {
    return this.currentTarget ? [this.currentTarget] : [];
  }
}

class CustomEvent extends Event {
  constructor(type, options = {}) {
    super(type, options);
    this.detail = options.detail ?? null;
  }
}

class EventTarget {
  #entries = [];

  #find(type, listener) {
    return this.#entries.find((entry) => entry.type === String(type) && entry.listener === listener);
  }

  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted || this.#find(type, listener)) return;
    this.#entries.push({ type: String(type), listener, once: options?.once });
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener));
  }

  removeEventListener(type, listener) {
    const entry = this.#find(type, listener);
    if (entry) this.#entries.splice(this.#entries.indexOf(entry), 1);
  }

  dispatchEvent(event) {
    const dispatch = { target: this, currentTarget: this, isStopped: false };
    dispatches.set(event, dispatch);
    for (const entry of this.#entries.filter(({ type }) => type === event.type)) {
      if (dispatch.isStopped || !this.#entries.includes(entry)) continue;
      if (entry.once) this.removeEventListener(entry.type, entry.listener);
      try {
        if (typeof entry.listener === "function") entry.listener.call(this, event);
        else entry.listener.handleEvent(event);
      } catch (error) {
        nextTick(() => {
          throw error;
        });
      }
    }
    dispatch.currentTarget = null;
    return !event.defaultPrevented;
  }

  [Symbol.for("shoal.listeners")](type) {
    return this.#entries.filter((entry) => entry.type === type).map((entry) => entry.listener);
  }
}

let abort;

class AbortSignal extends EventTarget {
  #outcome = null;
  #handler = null;

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.#outcome) return signal;
      signal.#outcome = { reason };
      signal.dispatchEvent(new Event("abort"));
      return signal;
    };
  }

  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  static timeout(delay) {
    const signal = new AbortSignal();
    timers
      .setTimeout(
        () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")),
        delay,
      )
      .unref();
    return signal;
  }

  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason), { signal });
    }
    return signal;
  }

  get aborted() {
    return this.#outcome !== null;
  }

  get reason() {
    return this.#outcome?.reason;
  }

  get onabort() {
    return this.#handler;
  }

  set onabort(handler) {
    this.removeEventListener("abort", this.#handler);
    this.addEventListener("abort", (this.#handler = handler));
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `AbortSignal { aborted: ${this.aborted} }`;
  }
}

class AbortController {
  signal = new AbortSignal();

  abort(reason) {
    abort(this.signal, reason);
  }
}

module.exports = { Event, CustomEvent, EventTarget, AbortSignal, AbortController };
for (const [name, { prototype }] of Object.entries(module.exports))
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
