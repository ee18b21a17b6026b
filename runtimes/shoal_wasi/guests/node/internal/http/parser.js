// Reads HTTP/1.1 messages from a connection's bytes, as RFC 9112 frames them.
const { Buffer } = require("buffer");
const { coded } = require("internal/errors");

const MAX_HEADER_SIZE = 1 << 14;
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const REQUEST_LINE = /^([A-Z-]+) (\S+) HTTP\/(\d)\.(\d)$/;
const STATUS_LINE = /^HTTP\/(\d)\.(\d) (\d{3})(?: (.*))?$/s;
const NOTHING = Buffer.alloc(0);

class ParseError extends Error {}
const malformed = (code, why) => coded(ParseError, `HPE_${code}`, `Parse Error: ${why}`);

function rawFields(lines) {
  return lines.flatMap((line) => {
    const colon = line.indexOf(":");
    if (!TOKEN.test(line.slice(0, Math.max(colon, 0)))) throw malformed("INVALID_HEADER_TOKEN", "Invalid header token");
    return [line.slice(0, colon), line.slice(colon + 1).trim()];
  });
}

function startOf(line, isOfRequests) {
  const match = (isOfRequests ? REQUEST_LINE : STATUS_LINE).exec(line);
  if (!match)
    throw isOfRequests
      ? malformed("INVALID_METHOD", "Invalid method encountered")
      : malformed("INVALID_CONSTANT", "Expected HTTP/");
  const [major, minor] = isOfRequests ? match.slice(3) : match.slice(1);
  const version = {
    httpVersionMajor: Number(major),
    httpVersionMinor: Number(minor),
    httpVersion: `${major}.${minor}`,
  };
  return {
    ...version,
    ...(isOfRequests
      ? { method: match[1], url: match[2] }
      : { statusCode: Number(match[3]), statusMessage: match[4] ?? "" }),
  };
}

// `onHead(start, rawHeaders, lastsUntilClosed)` returns whether the message may have a body. Then come `onBody` and
// `onEnd`.
class Parser {
  #buffer = NOTHING;
  #step = this.#head;
  #remaining = 0;
  isHeld = false;

  constructor(isOfRequests, handlers, maxHeaderSize = MAX_HEADER_SIZE) {
    Object.assign(this, { isOfRequests, handlers, maxHeaderSize });
  }

  get isBetweenMessages() {
    return this.#step === this.#head && !this.#buffer.length;
  }

  // Returns the error, if the bytes are malformed.
  feed(bytes = NOTHING) {
    this.#buffer = this.#buffer.length ? Buffer.concat([this.#buffer, bytes]) : bytes;
    try {
      while (this.#buffer.length && !this.isHeld && this.#step());
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      this.isHeld = true;
      return error;
    }
    return null;
  }

  // The peer has stopped sending, which ends a response that gave no length.
  finish() {
    if (this.#remaining === Infinity) this.#end([]);
  }

  // Stops for good, and gives what has not been parsed.
  detach() {
    this.isHeld = true;
    return this.#take(this.#buffer.length);
  }

  #take(size) {
    const taken = this.#buffer.subarray(0, size);
    this.#buffer = this.#buffer.subarray(size);
    return taken;
  }

  #textUntil(ending) {
    const end = this.#buffer.indexOf(ending);
    if ((end < 0 ? this.#buffer.length : end) > this.maxHeaderSize)
      throw malformed("HEADER_OVERFLOW", "Header overflow");
    return end < 0 ? null : this.#take(end + ending.length).toString("latin1", 0, end);
  }

  #head() {
    if (this.#buffer[0] === 0x0d || this.#buffer[0] === 0x0a) return this.#take(1);
    if (this.#buffer[0] < 0x41 || this.#buffer[0] > 0x5a) startOf("", this.isOfRequests);
    const text = this.#textUntil("\r\n\r\n");
    if (text === null) return false;
    const [first, ...lines] = text.split("\r\n");
    const [start, fields] = [startOf(first, this.isOfRequests), rawFields(lines)];
    const valuesOf = (name) => fields.filter((value, index) => index % 2 && fields[index - 1].toLowerCase() === name);
    const [lengths, isChunked] = [valuesOf("content-length"), /chunked$/i.test(valuesOf("transfer-encoding").join())];
    if (lengths.length && (isChunked || !/^\d+$/.test(lengths.join())))
      throw malformed("INVALID_CONTENT_LENGTH", "Invalid Content-Length");
    this.#remaining = isChunked ? 0 : Number(lengths[0] ?? (this.isOfRequests ? 0 : Infinity));
    const hasBody = this.handlers.onHead(start, fields, this.#remaining === Infinity);
    if (!hasBody || !(isChunked || this.#remaining)) return this.#end([]);
    return (this.#step = isChunked ? this.#chunkSize : this.#body);
  }

  #pass() {
    const bytes = this.#take(this.#remaining);
    this.#remaining -= bytes.length;
    this.handlers.onBody(bytes);
    return this.#remaining === 0;
  }

  #body() {
    return this.#pass() && this.#end([]);
  }

  #chunkSize() {
    const line = this.#textUntil("\r\n");
    if (line === null) return false;
    if (!/^[0-9a-f]{1,13}(;|$)/i.test(line)) throw malformed("INVALID_CHUNK_SIZE", "Invalid character in chunk size");
    this.#remaining = parseInt(line, 16);
    return (this.#step = this.#remaining ? this.#chunk : this.#trailers);
  }

  #chunk() {
    return this.#pass() && (this.#step = this.#chunkEnd);
  }

  #chunkEnd() {
    const line = this.#textUntil("\r\n");
    if (line) throw malformed("STRICT", "Expected LF after chunk data");
    return line === "" && (this.#step = this.#chunkSize);
  }

  #trailers() {
    const text = this.#textUntil(this.#buffer[0] === 0x0d ? "\r\n" : "\r\n\r\n");
    return text !== null && this.#end(text ? rawFields(text.split("\r\n")) : []);
  }

  #end(trailers) {
    [this.#step, this.#remaining] = [this.#head, 0];
    this.handlers.onEnd(trailers);
    return true;
  }
}

module.exports = { Parser, TOKEN, MAX_HEADER_SIZE };
