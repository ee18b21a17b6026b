// `FormData`, and its encoding as multipart/form-data.
const { Blob, File, contentOf } = require("internal/blob");

function entryOf(name, value, filename) {
  if (!(value instanceof Blob)) return [String(name), String(value)];
  const isNamed = value instanceof File && filename === undefined;
  return [String(name), isNamed ? value : new File([value], filename ?? "blob", { type: value.type })];
}

class FormData {
  #entries = [];

  append(...entry) {
    this.#entries.push(entryOf(...entry));
  }

  set(name, ...rest) {
    const first = this.#entries.findIndex(([key]) => key === String(name));
    this.delete(name);
    this.#entries.splice(first < 0 ? Infinity : first, 0, entryOf(name, ...rest));
  }

  delete(name) {
    this.#entries = this.#entries.filter(([key]) => key !== String(name));
  }

  getAll(name) {
    return this.#entries.filter(([key]) => key === String(name)).map(([, value]) => value);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.get(name) !== null;
  }

  entries() {
    return this.#entries.map((entry) => [...entry]).values();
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
    return "FormData";
  }
}

// Gives [bytes, content type].
function encodeForm(form) {
  const boundary = `----formdata-${require("crypto").randomUUID()}`;
  const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const start = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`;
    if (typeof value === "string") return [`${start}\r\n\r\n${value.replace(/\r?\n|\r/g, "\r\n")}\r\n`];
    return [
      `${start}; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`,
      value,
      "\r\n",
    ];
  });
  return [contentOf(new Blob([...parts, `--${boundary}--\r\n`])), `multipart/form-data; boundary=${boundary}`];
}

function decodeForm(bytes, type) {
  const form = new FormData();
  if (/^application\/x-www-form-urlencoded/i.test(type)) {
    for (const [name, value] of new URLSearchParams(bytes.toString())) form.append(name, value);
    return form;
  }
  const boundary = /^multipart\/form-data.*boundary="?([^";]+)/i.exec(type)?.[1];
  if (!boundary)
    throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  for (const part of `\r\n${bytes.toString("latin1")}`.split(`\r\n--${boundary}`).slice(1, -1)) {
    const end = part.indexOf("\r\n\r\n");
    const [head, content] = [
      Buffer.from(part.slice(0, end), "latin1").toString(),
      Buffer.from(part.slice(end + 4), "latin1"),
    ];
    const [name, filename] = ["name", "filename"].map((key) => new RegExp(`; *${key}="([^"]*)"`, "i").exec(head)?.[1]);
    form.append(
      name,
      filename === undefined
        ? content.toString()
        : new File([content], filename, { type: /^content-type: *(.*)/im.exec(head)?.[1] }),
    );
  }
  return form;
}

module.exports = { FormData, encodeForm, decodeForm };
