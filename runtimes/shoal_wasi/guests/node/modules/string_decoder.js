// Decodes a stream of bytes without splitting a character between chunks.
const { Buffer } = require("buffer");
const { bytesOf, codec, unfinished } = require("internal/encodings");

class StringDecoder {
  #held = new Uint8Array();

  constructor(encoding = "utf8") {
    codec(encoding);
    this.encoding = encoding;
  }

  write(chunk) {
    if (typeof chunk === "string") return chunk;
    const bytes = this.#held.length ? Buffer.concat([this.#held, bytesOf(chunk)]) : bytesOf(chunk);
    const end = bytes.length - unfinished(bytes, this.encoding);
    this.#held = new Uint8Array(bytes.subarray(end));
    return codec(this.encoding).decode(bytes.subarray(0, end));
  }

  end(chunk = "") {
    const text = this.write(chunk) + codec(this.encoding).decode(this.#held);
    this.#held = new Uint8Array();
    return text;
  }
}

module.exports = { StringDecoder };
