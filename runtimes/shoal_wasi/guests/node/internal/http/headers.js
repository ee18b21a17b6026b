// The `Headers` of `fetch`.
const { TOKEN } = require("internal/http/parser");

function keyOf(name) {
  if (!TOKEN.test(name)) throw new TypeError(`Headers: "${name}" is an invalid header name.`);
  return String(name).toLowerCase();
}

function cleaned(value) {
  const text = String(value).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, "");
  if (/[\0\n\r]|[^\0-\xff]/.test(text)) throw new TypeError(`Headers: "${text}" is an invalid header value.`);
  return text;
}

let fieldsOf;

class Headers {
  #fields = new Map(); // by lower-case name: [name, values]

  static {
    fieldsOf = (headers) => [...headers.#fields.values()];
  }

  constructor(given = []) {
    if (given instanceof Headers)
      for (const [key, [name, values]] of given.#fields) this.#fields.set(key, [name, [...values]]);
    else for (const [name, value] of given[Symbol.iterator] ? given : Object.entries(given)) this.append(name, value);
  }

  append(name, value) {
    const [known = String(name), values = []] = this.#fields.get(keyOf(name)) ?? [];
    this.#fields.set(keyOf(name), [known, [...values, cleaned(value)]]);
  }

  set(name, value) {
    this.#fields.set(keyOf(name), [String(name), [cleaned(value)]]);
  }

  delete(name) {
    this.#fields.delete(keyOf(name));
  }

  has(name) {
    return this.#fields.has(keyOf(name));
  }

  get(name) {
    return this.#fields.get(keyOf(name))?.[1].join(keyOf(name) === "cookie" ? "; " : ", ") ?? null;
  }

  getSetCookie() {
    return [...(this.#fields.get("set-cookie")?.[1] ?? [])];
  }

  entries() {
    const pairsOf = (key) =>
      (key === "set-cookie" ? this.getSetCookie() : [this.get(key)]).map((value) => [key, value]);
    return [...this.#fields.keys()].sort().flatMap(pairsOf).values();
  }

  keys() {
    return this.entries().map(([name]) => name);
  }

  values() {
    return this.entries().map(([, value]) => value);
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return "Headers";
  }

  [Symbol.for("nodejs.util.inspect.custom")](depth, options, inspect) {
    return `Headers ${inspect(Object.fromEntries(fieldsOf(this).map(([name]) => [name, this.get(name)])), options)}`;
  }
}

module.exports = { Headers, fieldsOf };
