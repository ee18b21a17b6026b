// What a response and a client's request share: headers, and a body that is framed as they say.
const { Stream } = require("stream");
const { extend, hide } = require("internal/define");
const { bytesOf } = require("internal/encodings");
const { coded, wrongType } = require("internal/errors");
const { TOKEN } = require("internal/http/parser");
const { nextTick } = require("internal/loop");

const FIELDS = Symbol("kOutHeaders"); // by lower-case name: [name, value]
const UNSENT = Symbol("unsent");

function validateHeaderName(name, label = "Header name") {
  if (typeof name !== "string" || !TOKEN.test(name))
    throw coded(TypeError, "ERR_INVALID_HTTP_TOKEN", `${label} must be a valid HTTP token ["${name}"]`);
}

function validateHeaderValue(name, value) {
  if (value === undefined)
    throw coded(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
  if (/[^\t\x20-\x7e\x80-\xff]/.test(value))
    throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
}

function requireUnsent(message, verb) {
  if (message._header)
    throw coded(Error, "ERR_HTTP_HEADERS_SENT", `Cannot ${verb} headers after they are sent to the client`);
}

// Headers may be given as an object, as pairs, or as names and values in turn.
function pairsOf(headers) {
  if (!Array.isArray(headers)) return Object.entries(headers ?? {});
  return Array.isArray(headers[0])
    ? headers
    : headers.flatMap((name, index) => (index % 2 ? [] : [[name, headers[index + 1]]]));
}

function linesOf([name, value]) {
  const values = Array.isArray(value) && name.toLowerCase() === "cookie" ? [value.join("; ")] : [value].flat();
  return values.map((each) => `${name}: ${each}\r\n`).join("");
}

function OutgoingMessage() {
  Stream.call(this);
  Object.assign(this, { socket: null, writable: true, destroyed: false, finished: false, writableFinished: false });
  Object.assign(this, {
    chunkedEncoding: false,
    shouldKeepAlive: true,
    useChunkedEncodingByDefault: true,
    sendDate: false,
  });
  Object.assign(this, {
    _header: null,
    _headerSent: false,
    _hasBody: true,
    _contentLength: null,
    _trailer: "",
    _needsDrain: false,
  });
  hide(hide(this, FIELDS, Object.create(null)), UNSENT, []);
}

// Writes all that is waiting as one piece. Returns whether there is room for more.
function flush(message) {
  const { socket } = message;
  if (!socket) return false;
  const pieces = message[UNSENT].splice(0);
  if (!pieces.length || socket.destroyed) return !socket.destroyed;
  const callBack = (error) => pieces.forEach(({ callback }) => callback?.(error));
  return socket.write(Buffer.concat(pieces.map(({ bytes }) => bytes)), callBack);
}

function queue(message, data, callback) {
  if (!message._headerSent) message[UNSENT].push({ bytes: bytesOf(message._header, "latin1") });
  message._headerSent = true;
  message[UNSENT].push({ bytes: bytesOf(data, "latin1"), callback });
}

function queueBody(message, chunk, encoding, callback) {
  if (chunk === null) throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
  if (typeof chunk !== "string" && !ArrayBuffer.isView(chunk))
    throw wrongType("chunk", "of type string or an instance of Buffer or Uint8Array", chunk);
  if (!message._header) message._implicitHeader();
  const bytes = bytesOf(message._hasBody ? chunk : "", encoding);
  const isFramed = message.chunkedEncoding && bytes.length;
  if (isFramed) queue(message, `${bytes.length.toString(16)}\r\n`);
  queue(message, bytes, callback);
  if (isFramed) queue(message, "\r\n");
}

function refuseLateWrite(message, callback) {
  const error = coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end");
  nextTick(() => {
    callback?.(error);
    if (!message.destroyed) message.emit("error", error);
  });
}

extend(OutgoingMessage, Stream, {
  setHeader(name, value) {
    requireUnsent(this, "set");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this[FIELDS][name.toLowerCase()] = [name, value];
    return this;
  },
  setHeaders(headers) {
    for (const name of headers.keys())
      this.setHeader(name, (name === "set-cookie" && headers.getSetCookie?.()) || headers.get(name));
    return this;
  },
  appendHeader(name, value) {
    requireUnsent(this, "append");
    return this.setHeader(name, this.hasHeader(name) ? [this.getHeader(name), value].flat() : value);
  },
  removeHeader(name) {
    requireUnsent(this, "remove");
    if (name.toLowerCase() === "date") this.sendDate = false;
    delete this[FIELDS][name.toLowerCase()];
  },
  getHeader(name) {
    return this[FIELDS][name.toLowerCase()]?.[1];
  },
  hasHeader(name) {
    return name.toLowerCase() in this[FIELDS];
  },
  getHeaderNames() {
    return Object.keys(this[FIELDS]);
  },
  getRawHeaderNames() {
    return Object.values(this[FIELDS]).map(([name]) => name);
  },
  getHeaders() {
    return {
      __proto__: null,
      ...Object.fromEntries(Object.entries(this[FIELDS]).map(([key, [, value]]) => [key, value])),
    };
  },
  addTrailers(trailers) {
    for (const [name, value] of pairsOf(trailers))
      (validateHeaderName(name, "Trailer name"), validateHeaderValue(name, value));
    this._trailer = pairsOf(trailers).map(linesOf).join("");
  },

  // Settles how the body is framed and whether the connection lasts, and adds the headers that say so.
  _storeHeader(firstLine) {
    const valueOf = (name) => this[FIELDS][name]?.[1];
    const added = this.sendDate && !valueOf("date") ? [["Date", new Date().toUTCString()]] : [];
    const framing = [];
    this.chunkedEncoding = this._hasBody && /\bchunked\b/i.test(valueOf("transfer-encoding"));
    if (this._hasBody && valueOf("content-length") === undefined && !valueOf("transfer-encoding")) {
      if (!this.useChunkedEncodingByDefault) this.shouldKeepAlive &&= !this.statusCode;
      else if (this._contentLength !== null && !valueOf("trailer"))
        framing.push(["Content-Length", this._contentLength]);
      else this.chunkedEncoding = framing.push(["Transfer-Encoding", "chunked"]) > 0;
    }
    if (valueOf("connection")) this.shouldKeepAlive = !/\bclose\b/i.test(valueOf("connection"));
    else added.push(["Connection", this.shouldKeepAlive ? "keep-alive" : "close"]);
    if (!valueOf("connection") && this.shouldKeepAlive && this._keepAliveTimeout && !valueOf("keep-alive"))
      added.push(["Keep-Alive", `timeout=${Math.floor(this._keepAliveTimeout / 1000)}`]);
    this._header = `${firstLine}\r\n${[...Object.values(this[FIELDS]), ...added, ...framing].map(linesOf).join("")}\r\n`;
  },

  _flush() {
    return flush(this);
  },

  _drained() {
    if (!this._needsDrain || this.finished) return;
    this._needsDrain = false;
    this.emit("drain");
  },

  flushHeaders() {
    if (!this._header) this._implicitHeader();
    queue(this, "");
    flush(this);
  },

  write(chunk, encoding, callback) {
    if (typeof encoding === "function") return OutgoingMessage.prototype.write.call(this, chunk, undefined, encoding);
    if (this.finished) return (refuseLateWrite(this, callback), false);
    queueBody(this, chunk, encoding, callback);
    const hasRoom = flush(this);
    this._needsDrain ||= !hasRoom;
    return hasRoom;
  },

  end(...args) {
    const callback = args.find((each) => typeof each === "function");
    const [chunk, encoding] = args.map((each) => (each === callback ? undefined : each));
    if (this.finished && chunk) return (refuseLateWrite(this, callback), this);
    if (callback && this.writableFinished) nextTick(callback);
    else if (callback) this.once("finish", callback);
    if (this.finished) return this;
    if (!this._header) this._contentLength = chunk?.length ? bytesOf(chunk, encoding).length : 0;
    queueBody(this, chunk || "", encoding);
    queue(this, this.chunkedEncoding ? `0\r\n${this._trailer}\r\n` : "", (error) => {
      if (error) return;
      this.writableFinished = true;
      this.emit("finish");
    });
    this.finished = true;
    flush(this);
    return this;
  },

  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    if (this.socket) this.socket.destroy(error);
    else this.once("socket", (socket) => socket.destroy(error));
    return this;
  },

  setTimeout(delay, callback) {
    if (callback) this.on("timeout", callback);
    if (this.socket) this.socket.setTimeout(delay);
    else this.once("socket", (socket) => socket.setTimeout(delay));
    return this;
  },

  cork() {
    this.socket?.cork();
  },
  uncork() {
    this.socket?.uncork();
  },
  pipe() {
    this.emit("error", coded(Error, "ERR_STREAM_CANNOT_PIPE", "Cannot pipe, not readable"));
  },
  get headersSent() {
    return Boolean(this._header);
  },
  get writableEnded() {
    return this.finished;
  },
  get writableNeedDrain() {
    return this._needsDrain && !this.finished && !this.destroyed;
  },
  get writableLength() {
    return this[UNSENT].reduce((sum, { bytes }) => sum + bytes.length, this.socket?.writableLength ?? 0);
  },
  get writableHighWaterMark() {
    return this.socket?.writableHighWaterMark ?? 1 << 14;
  },
  get connection() {
    return this.socket;
  },
  set connection(socket) {
    this.socket = socket;
  },
});

module.exports = { OutgoingMessage, validateHeaderName, validateHeaderValue, requireUnsent, pairsOf };
