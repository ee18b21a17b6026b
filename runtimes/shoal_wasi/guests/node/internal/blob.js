// Blob and File.
const { Buffer } = require("buffer");
const { bytesOf } = require("internal/encodings");
const { isAnyArrayBuffer } = require("util/types");

let contentOf;

class Blob {
  #bytes;
  #type;

  static {
    contentOf = (blob) => blob.#bytes;
  }

  constructor(parts = [], { type = "" } = {}) {
    const asBytes = (part) =>
      part instanceof Blob
        ? part.#bytes
        : bytesOf(ArrayBuffer.isView(part) || isAnyArrayBuffer(part) ? part : String(part));
    this.#bytes = Buffer.concat(Array.from(parts, asBytes));
    this.#type = /^[ -~]*$/.test(type) ? String(type).toLowerCase() : "";
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  get [Symbol.toStringTag]() {
    return "Blob";
  }

  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async text() {
    return new TextDecoder().decode(this.#bytes);
  }

  async bytes() {
    return new Uint8Array(this.#bytes);
  }

  async arrayBuffer() {
    return new Uint8Array(this.#bytes).buffer;
  }

  stream() {
    return require("stream/web").ReadableStream.from(this.size ? [new Uint8Array(this.#bytes)] : []);
  }

  [Symbol.for("nodejs.util.inspect.custom")](depth, options, inspect) {
    const { size, type, name, lastModified } = this;
    return `${this[Symbol.toStringTag]} ${inspect({ size, type, ...(this instanceof File && { name, lastModified }) }, options)}`;
  }
}

class File extends Blob {
  constructor(parts, name, options = {}) {
    super(parts, options);
    Object.defineProperties(this, {
      name: { value: String(name) },
      lastModified: { value: options.lastModified ?? Date.now() },
    });
  }

  get [Symbol.toStringTag]() {
    return "File";
  }
}

module.exports = { Blob, File, contentOf };
