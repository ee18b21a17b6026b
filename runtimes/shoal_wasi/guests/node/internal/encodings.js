// Text to bytes and back, in each of Node's encodings.
const { coded } = require("internal/errors");

const STEP = 8192;

function fromCodes(codes) {
  let text = "";
  for (let start = 0; start < codes.length; start += STEP)
    text += String.fromCharCode.apply(null, codes.subarray(start, start + STEP));
  return text;
}

function toCodes(Type, text) {
  const codes = new Type(text.length);
  for (let index = 0; index < text.length; index++) codes[index] = text.charCodeAt(index);
  return new Uint8Array(codes.buffer);
}

// Node skips whatever is not of the alphabet, and stops at padding.
function fromBase64(text) {
  const digits = text
    .split("=")[0]
    .replaceAll("-", "+")
    .replaceAll("_", "/")
    .replace(/[^A-Za-z0-9+/]/g, "");
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

const utf8 = {
  name: "utf8",
  encode: (text) => new Uint8Array(native.encodeUtf8(text.toWellFormed())),
  decode: (bytes) => native.decodeUtf8(bytes),
};
const latin1 = { name: "latin1", encode: (text) => toCodes(Uint8Array, text), decode: fromCodes };
const utf16le = {
  name: "utf16le",
  encode: (text) => toCodes(Uint16Array, text),
  decode: (bytes) => fromCodes(new Uint16Array(new Uint8Array(bytes.subarray(0, bytes.length & ~1)).buffer)),
};
const CODECS = {
  __proto__: null,
  utf8,
  "utf-8": utf8,
  latin1,
  binary: latin1,
  utf16le,
  "utf-16le": utf16le,
  ucs2: utf16le,
  "ucs-2": utf16le,
  ascii: {
    name: "ascii",
    encode: latin1.encode,
    decode: (bytes) => fromCodes(new Uint8Array(bytes).map((byte) => byte & 127)),
  },
  hex: {
    name: "hex",
    encode: (text) => Uint8Array.fromHex(text.slice(0, text.search(/[^0-9a-f]|$/i) & ~1)),
    decode: (bytes) => bytes.toHex(),
  },
  base64: { name: "base64", encode: fromBase64, decode: (bytes) => bytes.toBase64() },
  base64url: {
    name: "base64url",
    encode: fromBase64,
    decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }),
  },
};

const isEncoding = (name) => typeof name === "string" && name.toLowerCase() in CODECS;

function codec(name) {
  const found = CODECS[name || "utf8"] ?? CODECS[String(name).toLowerCase()];
  if (!found) throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
  return found;
}

// How many bytes at the end are the start of something that the next chunk will finish.
function unfinished(bytes, name) {
  const chosen = codec(name);
  if (chosen.encode === fromBase64) return bytes.length % 3;
  if (chosen === utf16le) return bytes.length % 2 || ((bytes.at(-1) & 0xfc) === 0xd8 ? 2 : 0);
  for (let back = 1; chosen === utf8 && back <= Math.min(3, bytes.length); back++) {
    const byte = bytes.at(-back);
    if (byte >> 6 !== 2) return (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1) > back ? back : 0;
  }
  return 0;
}

function bytesOf(data, encoding) {
  if (typeof data === "string") return codec(encoding).encode(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (/^(Shared)?ArrayBuffer$/.test(native.kindOf(data))) return new Uint8Array(data);
  const expected = "of type string or an instance of Buffer, TypedArray, or DataView";
  throw require("internal/errors").wrongType("data", expected, data);
}

function isUtf8(bytes) {
  const text = native.decodeUtf8(bytes);
  return text.isWellFormed() && (!text.includes("\uFFFD") || native.compareBytes(utf8.encode(text), bytes) === 0);
}

module.exports = { codec, isUtf8, isEncoding, unfinished, bytesOf };
