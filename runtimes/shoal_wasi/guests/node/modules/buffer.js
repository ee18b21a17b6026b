// Buffer.
const { isAnyArrayBuffer, isUint8Array } = require("util/types");
const { defineLazily, from, hide } = require("internal/define");
const { bytesOf, codec, isEncoding, isUtf8, unfinished } = require("internal/encodings");
const { coded, outOfRange, requireType, wrongType } = require("internal/errors");

const SHOWN_BYTES = 50;
const [MAX_LENGTH, MAX_STRING_LENGTH] = [2 ** 31 - 1, 2 ** 30 - 1];

// `Buffer` itself can be called without `new`, which a class cannot.
class Bytes extends Uint8Array {
  toString(encoding, start = 0, end = this.length) {
    return codec(encoding).decode(
      start || end !== this.length ? this.subarray(Math.max(start, 0), Math.max(end, 0)) : this,
    );
  }

  toJSON() {
    return { type: "Buffer", data: [...this] };
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  equals(other) {
    return Buffer.compare(this, other) === 0;
  }

  compare(other, otherStart, otherEnd, start, end) {
    return Buffer.compare(this.subarray(start, end), other.subarray(otherStart, otherEnd));
  }

  copy(target, targetStart = 0, start = 0, end = this.length) {
    const part = this.subarray(start, Math.min(end, start + target.length - targetStart));
    target.set(part, targetStart);
    return part.length;
  }

  write(text, ...rest) {
    const encoding = rest.find((each) => typeof each === "string");
    const [offset = 0, length = Infinity] = rest.filter((each) => typeof each !== "string");
    const bytes = Buffer.from(requireType("string", "string", text), encoding);
    const fitting = bytes.subarray(0, Math.min(length, this.length - offset));
    const cut = fitting.length < bytes.length && codec(encoding).name === "utf8" ? unfinished(fitting, "utf8") : 0;
    return fitting.copy(this, offset, 0, fitting.length - cut);
  }

  fill(value, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const [start = 0, end = this.length] = rest;
    if (typeof value === "number") return super.fill(value, start, end);
    const pattern = bytesOf(value, encoding);
    for (let index = start; index < end; index++) this[index] = pattern[(index - start) % pattern.length];
    return this;
  }

  indexOf(value, from = 0, encoding = undefined) {
    if (typeof from === "string") return this.indexOf(value, 0, from);
    if (typeof value === "number") return super.indexOf(value & 255, from);
    const start = from < 0 ? Math.max(from + this.length, 0) : Math.min(from || 0, this.length);
    const index = native.findBytes(this.subarray(start), bytesOf(value, encoding));
    return index < 0 ? index : start + index;
  }

  lastIndexOf(value, from = this.length, encoding = undefined) {
    const wanted = typeof value === "number" ? [value] : bytesOf(value, encoding);
    let index = Math.min(from < 0 ? from + this.length : from, this.length);
    while (index >= 0 && !startsWith(this, wanted, index)) index--;
    return Math.max(index, -1);
  }

  includes(value, from, encoding) {
    return this.indexOf(value, from, encoding) !== -1;
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    const extra = this.length - SHOWN_BYTES;
    const shown = this.toString("hex", 0, SHOWN_BYTES).replace(/(..)(?!$)/g, "$1 ");
    return `<Buffer ${shown}${extra > 0 ? ` ... ${extra} more byte${extra > 1 ? "s" : ""}` : ""}>`;
  }
}

const startsWith = (bytes, wanted, start) => wanted.every((byte, index) => bytes[start + index] === byte);

function Buffer(value, encodingOrOffset, length) {
  return typeof value === "number" ? new Bytes(value) : Buffer.from(value, encodingOrOffset, length);
}
Buffer.prototype = Bytes.prototype;
Object.defineProperty(Bytes.prototype, "constructor", { value: Buffer, writable: true, configurable: true });
Object.defineProperty(Buffer, Symbol.species, { value: Bytes });
Object.setPrototypeOf(Buffer, Uint8Array);

function allocate(size) {
  if (!(requireType("size", "number", size) >= 0 && size <= MAX_LENGTH))
    throw outOfRange("size", `>= 0 && <= ${MAX_LENGTH}`, size);
  return new Bytes(size);
}

Object.assign(Buffer, {
  from(value, encodingOrOffset, length) {
    if (typeof value === "string") return new Bytes(codec(encodingOrOffset).encode(value).buffer);
    if (isAnyArrayBuffer(value)) return new Bytes(value, encodingOrOffset, length);
    if (value?.type === "Buffer") return new Bytes(value.data);
    if (native.kindOf(value) === "String") return Buffer.from(String(value), encodingOrOffset);
    if (typeof value?.length === "number") return new Bytes(value);
    throw wrongType(
      "first",
      "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object",
      value,
    );
  },
  of: (...bytes) => new Bytes(bytes),
  copyBytesFrom: (view, start = 0, count = Infinity) => new Bytes(bytesOf(view.subarray(start, start + count))),
  alloc: (size, fill, encoding = "utf8") => (fill ? allocate(size).fill(fill, encoding) : allocate(size)),
  allocUnsafe: allocate,
  allocUnsafeSlow: allocate,
  poolSize: 8192,
  isBuffer: (value) => value instanceof Bytes,
  isEncoding,
  byteLength: (value, encoding) => bytesOf(value, encoding).length,
  concat(parts, length = parts.reduce((sum, part) => sum + part.length, 0)) {
    const whole = new Bytes(length);
    let offset = 0;
    for (const part of parts) {
      if (!isUint8Array(part)) throw wrongType("list", "an array of Buffer or Uint8Array", part);
      offset += Bytes.prototype.copy.call(part, whole, offset);
    }
    return whole;
  },
  compare: (a, b) => native.compareBytes(a, b),
});

function viewAt(bytes, offset, size) {
  if (!Number.isInteger(offset) || offset < 0 || offset + size > bytes.length) {
    const message = `The value of "offset" is out of range. It must be >= 0 and <= ${bytes.length - size}. Received ${offset}`;
    throw coded(RangeError, "ERR_OUT_OF_RANGE", message);
  }
  return new DataView(bytes.buffer, bytes.byteOffset + offset, size);
}

function defineAccessors(name, read, write) {
  for (const spelling of new Set([name, name.replace("UInt", "Uint")])) {
    Object.defineProperties(Bytes.prototype, {
      [`read${spelling}`]: { value: read, writable: true, configurable: true },
      [`write${spelling}`]: { value: write, writable: true, configurable: true },
    });
  }
}

function defineFixedWidth(name, type, size, little) {
  function read(offset = 0) {
    return viewAt(this, offset, size)[`get${type}`](0, little);
  }
  function write(value, offset = 0) {
    const bits = 8 * size;
    const [low, high] = type.includes("Uint") ? [0, 2 ** bits] : [-(2 ** (bits - 1)), 2 ** (bits - 1)];
    if (!type.startsWith("Float") && (value < low || value >= high)) {
      throw coded(
        RangeError,
        "ERR_OUT_OF_RANGE",
        `The value of "value" is out of range. It must be >= ${low} and <= ${high - 1}. Received ${value}`,
      );
    }
    viewAt(this, offset, size)[`set${type}`](0, value, little);
    return offset + size;
  }
  defineAccessors(name, read, write);
}

function defineAnyWidth(name, wrap, little) {
  const position = (index, size) => (little ? index : size - 1 - index);
  function read(offset, size) {
    const view = viewAt(this, offset, size);
    let value = 0n;
    for (let index = 0; index < size; index++)
      value |= BigInt(view.getUint8(position(index, size))) << BigInt(8 * index);
    return Number(wrap(8 * size, value));
  }
  function write(value, offset, size) {
    const view = viewAt(this, offset, size);
    for (let index = 0; index < size; index++)
      view.setUint8(position(index, size), Number((BigInt(value) >> BigInt(8 * index)) & 255n));
    return offset + size;
  }
  defineAccessors(name, read, write);
}

for (const width of [2, 4, 8]) {
  function swap() {
    if (this.length % width)
      throw coded(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${8 * width}-bits`);
    for (let start = 0; start < this.length; start += width) this.subarray(start, start + width).reverse();
    return this;
  }
  Object.defineProperty(Bytes.prototype, `swap${8 * width}`, { value: swap });
}

defineFixedWidth("UInt8", "Uint8", 1);
defineFixedWidth("Int8", "Int8", 1);
for (const [order, little] of [
  ["LE", true],
  ["BE", false],
]) {
  for (const name of ["UInt16", "Int16", "UInt32", "Int32", "BigUInt64", "BigInt64"]) {
    defineFixedWidth(name + order, name.replace("UInt", "Uint"), name.slice(-2) / 8, little);
  }
  defineFixedWidth(`Float${order}`, "Float32", 4, little);
  defineFixedWidth(`Double${order}`, "Float64", 8, little);
  defineAnyWidth(`UInt${order}`, BigInt.asUintN, little);
  defineAnyWidth(`Int${order}`, BigInt.asIntN, little);
}

// Packages call these directly, though Node does not document them.
for (const name of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  function slice(start, end) {
    return this.toString(name, start, end);
  }
  function write(text, offset, length) {
    return this.write(text, offset, length, name);
  }
  hide(Bytes.prototype, `${name}Slice`, slice);
  hide(Bytes.prototype, `${name}Write`, write);
}

module.exports = {
  Buffer,
  SlowBuffer: function (size) {
    return allocate(size);
  },
  atob,
  btoa,
  isUtf8: (data) => isUtf8(bytesOf(data)),
  isAscii: (data) => bytesOf(data).every((byte) => byte < 128),
  transcode: (data, source, target) => Buffer.from(codec(source).decode(data), target),
  constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  INSPECT_MAX_BYTES: SHOWN_BYTES,
};
defineLazily(module.exports, from("internal/blob", "Blob File"));
