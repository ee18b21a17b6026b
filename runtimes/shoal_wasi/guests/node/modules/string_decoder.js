// Decodes a stream of bytes without splitting a character between chunks.
const { Buffer } = require("buffer");
const { extend, hide } = require("internal/define");
const { bytesOf, codec, unfinished } = require("internal/encodings");

const HELD = Symbol("held");
const NOTHING = new Uint8Array();

function StringDecoder(encoding) {
  this.encoding = codec(encoding).name;
  hide(this, HELD, NOTHING);
}

extend(StringDecoder, null, {
  write(chunk) {
    if (typeof chunk === "string") return chunk;
    const bytes = this[HELD].length ? Buffer.concat([this[HELD], bytesOf(chunk)]) : bytesOf(chunk);
    const end = bytes.length - unfinished(bytes, this.encoding);
    this[HELD] = end === bytes.length ? NOTHING : new Uint8Array(bytes.subarray(end));
    return codec(this.encoding).decode(bytes.subarray(0, end));
  },

  end(chunk = "") {
    const text = this.write(chunk) + codec(this.encoding).decode(this[HELD]);
    this[HELD] = NOTHING;
    return text;
  },
});

module.exports = { StringDecoder };
