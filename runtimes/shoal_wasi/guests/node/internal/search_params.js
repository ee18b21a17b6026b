// URLSearchParams.
const { _pairs: parsePairs } = require("querystring");

// For the URL that owns some parameters: to be told of changes, and to replace them all.
const ON_CHANGE = Symbol("onChange");
const RESET = Symbol("reset");

function encode(text) {
  const escaped = encodeURIComponent(text.toWellFormed()).replace(
    /[!'()~]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return escaped.replaceAll("%20", "+");
}

class URLSearchParams {
  #pairs = [];

  constructor(source = "") {
    if (typeof source !== "object" || source === null) this[RESET](String(source));
    else
      this.#pairs = Array.from(source[Symbol.iterator] ? source : Object.entries(source), (pair) =>
        [...pair].map(String),
      );
  }

  [RESET](text) {
    this.#pairs = parsePairs(text.replace(/^\?/, ""));
  }

  #replace(pairs) {
    this.#pairs = pairs;
    this[ON_CHANGE]?.(this.toString());
  }

  get size() {
    return this.#pairs.length;
  }

  append(name, value) {
    this.#replace([...this.#pairs, [String(name), String(value)]]);
  }

  delete(name, value) {
    this.#replace(
      this.#pairs.filter((pair) => pair[0] !== String(name) || (value !== undefined && pair[1] !== String(value))),
    );
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  getAll(name) {
    return this.#pairs.filter((pair) => pair[0] === String(name)).map((pair) => pair[1]);
  }

  has(name, value) {
    return this.getAll(name).some((found) => value === undefined || found === String(value));
  }

  set(name, value) {
    const first = this.#pairs.findIndex((pair) => pair[0] === String(name));
    const others = this.#pairs.filter((pair) => pair[0] !== String(name));
    this.#replace(others.toSpliced(first < 0 ? others.length : first, 0, [String(name), String(value)]));
  }

  sort() {
    this.#replace(this.#pairs.toSorted(([a], [b]) => (a < b ? -1 : Number(a > b))));
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  keys() {
    return this.#pairs.map((pair) => pair[0]).values();
  }

  values() {
    return this.#pairs.map((pair) => pair[1]).values();
  }

  entries() {
    return this.#pairs.map((pair) => [...pair]).values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(encode).join("=")).join("&");
  }

  [Symbol.for("nodejs.util.inspect.custom")](depth, options, inspect) {
    const shown = this.#pairs.map((pair) => pair.map((text) => inspect(text)).join(" => ")).join(", ");
    return shown ? `URLSearchParams { ${shown} }` : "URLSearchParams {}";
  }
}

module.exports = { URLSearchParams, ON_CHANGE, RESET };
