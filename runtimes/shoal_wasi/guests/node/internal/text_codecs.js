// TextEncoder and TextDecoder.
const { Buffer } = require("buffer");
const { StringDecoder } = require("string_decoder");
const { bytesOf, isUtf8, unfinished } = require("internal/encodings");
const { coded } = require("internal/errors");

const LABELS = {
  "utf-8": "utf8 unicode-1-1-utf-8",
  "utf-16le": "utf-16 ucs-2 unicode",
  "utf-16be": "unicodefffe",
  "windows-1252": "latin1 l1 iso-8859-1 iso8859-1 iso_8859-1 ascii us-ascii cp1252 x-cp1252",
};
// What Windows-1252 has where Latin-1 has control characters.
const FROM_0X80 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return bytesOf(String(text));
  }

  encodeInto(text, target) {
    const fitting = bytesOf(text).subarray(0, target.length);
    const written = fitting.length - unfinished(fitting, "utf8");
    target.set(fitting.subarray(0, written));
    return { read: native.decodeUtf8(fitting.subarray(0, written)).length, written };
  }

  get [Symbol.toStringTag]() {
    return "TextEncoder";
  }
}

// Each gives the text of some bytes, how many at the end must wait for more, and whether the rest were valid.
function decodeUtf8(bytes, isLast) {
  const held = isLast ? 0 : unfinished(bytes, "utf8");
  const whole = bytes.subarray(0, bytes.length - held);
  const text = native.decodeUtf8(whole);
  return { text, held, isValid: () => isUtf8(whole) };
}

function decodeUtf16(bytes, isLast, swaps) {
  const ordered = swaps ? bytes.map((byte, index) => bytes[index ^ 1] ?? byte) : bytes;
  const odd = bytes.length % 2;
  const held = isLast ? 0 : odd + unfinished(ordered.subarray(0, bytes.length - odd), "utf16le");
  const units = new StringDecoder("utf16le").end(ordered.subarray(0, bytes.length - (held || odd)));
  const isCut = isLast && odd;
  return { text: units.toWellFormed() + (isCut ? "\uFFFD" : ""), held, isValid: () => !isCut && units.isWellFormed() };
}

function decodeWindows(bytes) {
  const text = new StringDecoder("latin1")
    .end(bytes)
    .replace(/[\x80-\x9f]/g, (mark) => FROM_0X80[mark.charCodeAt(0) - 0x80]);
  return { text, held: 0, isValid: () => true };
}

const DECODERS = {
  "utf-8": decodeUtf8,
  "utf-16le": (bytes, isLast) => decodeUtf16(bytes, isLast, false),
  "utf-16be": (bytes, isLast) => decodeUtf16(bytes, isLast, true),
  "windows-1252": decodeWindows,
};

class TextDecoder {
  #held = null;
  #started = false;

  constructor(label = "utf-8", options = undefined) {
    const name = String(label).trim().toLowerCase();
    this.encoding = Object.keys(LABELS).find((key) => key === name || LABELS[key].split(" ").includes(name));
    if (!this.encoding)
      throw coded(RangeError, "ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`);
    Object.assign(this, { fatal: Boolean(options?.fatal), ignoreBOM: Boolean(options?.ignoreBOM) });
  }

  decode(data = new Uint8Array(), options = undefined) {
    const isLast = !options?.stream;
    const bytes = this.#held ? bytesOf(Buffer.concat([this.#held, bytesOf(data)])) : bytesOf(data);
    const { text, held, isValid } = DECODERS[this.encoding](bytes, isLast);
    const isFirst = !this.#started;
    this.#held = held ? bytes.slice(-held) : null;
    this.#started = !isLast && (this.#started || text !== "");
    if (this.fatal && !isValid())
      throw coded(
        TypeError,
        "ERR_ENCODING_INVALID_ENCODED_DATA",
        `The encoded data was not valid for encoding ${this.encoding}`,
      );
    return isFirst && !this.ignoreBOM && text.startsWith("\uFEFF") ? text.slice(1) : text;
  }

  get [Symbol.toStringTag]() {
    return "TextDecoder";
  }
}

module.exports = { TextEncoder, TextDecoder };
