// The globals that Node shares with browsers: text codecs, events, aborting and cloning.
const { bytesOf, codec } = require("internal/encodings");
const { coded } = require("internal/errors");
const { StringDecoder } = require("string_decoder");

const LABELS = {
  utf8: "utf-8",
  "utf-8": "utf-8",
  latin1: "latin1",
  "iso-8859-1": "latin1",
  ascii: "latin1",
  "utf-16le": "utf-16le",
  "utf-16": "utf-16le",
};

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return bytesOf(String(text));
  }
}

class TextDecoder {
  #decoder;
  #started = false;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    this.encoding = LABELS[label.toLowerCase()];
    if (!this.encoding)
      throw coded(RangeError, "ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`);
    Object.assign(this, { fatal, ignoreBOM });
    this.#decoder = new StringDecoder(this.encoding);
  }

  decode(data = new Uint8Array(), { stream = false } = {}) {
    const bytes = bytesOf(data);
    let text = stream ? this.#decoder.write(bytes) : this.#decoder.end(bytes);
    if (this.fatal && text.includes("\uFFFD") && codec(this.encoding).encode(text).toHex() !== bytes.toHex()) {
      throw coded(
        TypeError,
        "ERR_ENCODING_INVALID_ENCODED_DATA",
        `The encoded data was not valid for encoding ${this.encoding}`,
      );
    }
    if (!this.#started && !this.ignoreBOM) text = text.replace(/^\uFEFF/, "");
    this.#started = stream;
    return text;
  }
}

class Event {
  constructor(type, { cancelable = false } = {}) {
    Object.assign(this, { type, cancelable, defaultPrevented: false, target: null });
  }

  preventDefault() {
    this.defaultPrevented = this.cancelable;
  }
}

class CustomEvent extends Event {
  constructor(type, options = {}) {
    super(type, options);
    this.detail = options.detail ?? null;
  }
}

class EventTarget {
  #listeners = [];

  addEventListener(type, listener, options) {
    this.removeEventListener(type, listener);
    this.#listeners.push({ type, listener, once: options?.once });
  }

  removeEventListener(type, listener) {
    this.#listeners = this.#listeners.filter((entry) => entry.type !== type || entry.listener !== listener);
  }

  dispatchEvent(event) {
    event.target = this;
    for (const { type, listener, once } of this.#listeners.filter((entry) => entry.type === event.type)) {
      if (once) this.removeEventListener(type, listener);
      if (typeof listener === "function") listener.call(this, event);
      else listener.handleEvent(event);
    }
    return !event.defaultPrevented;
  }
}

class AbortSignal extends EventTarget {
  aborted = false;
  reason = undefined;
  onabort = null;

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }

  static timeout(delay) {
    const controller = new AbortController();
    setTimeout(
      () => controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError")),
      delay,
    ).unref();
    return controller.signal;
  }
}

class AbortController {
  signal = new AbortSignal();

  abort(reason = new DOMException("This operation was aborted", "AbortError")) {
    if (this.signal.aborted) return;
    const event = new Event("abort");
    Object.assign(this.signal, { aborted: true, reason }).onabort?.(event);
    this.signal.dispatchEvent(event);
  }
}

function emptyCopy(value) {
  if (value instanceof Date || value instanceof RegExp) return new value.constructor(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value)) return new globalThis[value[Symbol.toStringTag]](bytesOf(value).slice().buffer);
  if (value instanceof Error)
    return Object.assign(new (globalThis[value.name] ?? Error)(value.message), { stack: value.stack });
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  return Array.isArray(value) ? Array(value.length) : {};
}

function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol")
    throw new DOMException(`${String(value)} could not be cloned.`, "DataCloneError");
  if (Object(value) !== value) return value;
  if (copies.has(value)) return copies.get(value);
  const copy = emptyCopy(value);
  copies.set(value, copy);
  if (value instanceof Map) for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
  else if (value instanceof Set) for (const item of value) copy.add(clone(item, copies));
  else if (!ArrayBuffer.isView(value)) for (const key of Object.keys(value)) copy[key] = clone(value[key], copies);
  return copy;
}

module.exports = {
  TextEncoder,
  TextDecoder,
  Event,
  CustomEvent,
  EventTarget,
  AbortSignal,
  AbortController,
  structuredClone: (value) => clone(value, new Map()),
  fetch: async () => {
    throw new TypeError("fetch failed: JavaScript has no network in this sandbox (use curl, if the policy allows it)");
  },
};
