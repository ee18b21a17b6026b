// A request as a server gets it, or a response as a client does.
const { Readable } = require("stream");
const { extend } = require("internal/define");

// A repeat of one of these is dropped. Any other is joined to the first.
const SINGLE = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since last-modified
  location max-forwards proxy-authorization referer retry-after server user-agent`.split(/\s+/),
);

function distinct(raw) {
  const fields = Object.create(null);
  for (let index = 0; index < raw.length; index += 2) (fields[raw[index].toLowerCase()] ??= []).push(raw[index + 1]);
  return fields;
}

function joined(raw) {
  const join = (name, values) =>
    name === "set-cookie" ? values : SINGLE.has(name) ? values[0] : values.join(name === "cookie" ? "; " : ", ");
  return Object.fromEntries(Object.entries(distinct(raw)).map(([name, values]) => [name, join(name, values)]));
}

function IncomingMessage(socket) {
  Readable.call(this, { highWaterMark: 1 << 16 });
  Object.assign(this, {
    socket,
    httpVersionMajor: null,
    httpVersionMinor: null,
    httpVersion: null,
    complete: false,
    aborted: false,
  });
  Object.assign(this, { rawHeaders: [], headers: {}, rawTrailers: [], trailers: {}, upgrade: false });
  Object.assign(this, { url: "", method: null, statusCode: null, statusMessage: null });
}

extend(IncomingMessage, Readable, {
  _read() {
    this._consuming = true;
    if (!this.complete) this.socket?.resume?.();
  },

  _destroy(error, done) {
    if (!this.complete || !this.readableEnded) {
      this.aborted = true;
      this.emit("aborted");
    }
    if (!this.complete) this.socket?.destroy?.();
    done(this.listenerCount("error") ? error : null);
  },

  setTimeout(delay, callback) {
    if (callback) this.on("timeout", callback);
    this.socket.setTimeout(delay);
    return this;
  },

  get connection() {
    return this.socket;
  },
  set connection(socket) {
    this.socket = socket;
  },
  get headersDistinct() {
    return distinct(this.rawHeaders);
  },
  get trailersDistinct() {
    return distinct(this.rawTrailers);
  },
});

// What a parser's handlers do to a message.
const begin = (message, start, rawHeaders) =>
  Object.assign(message, start, { rawHeaders, headers: joined(rawHeaders) });
const addBody = (message, bytes) => message.destroyed || message.push(bytes) || message.socket.pause();

function complete(message, rawTrailers) {
  Object.assign(message, { complete: true, rawTrailers, trailers: joined(rawTrailers) }).push(null);
}

function wantsKeepAlive({ headers: { connection = "" }, httpVersionMinor }) {
  return httpVersionMinor ? !/\bclose\b/i.test(connection) : /\bkeep-alive\b/i.test(connection);
}

const reset = (message) => Object.assign(new Error(message), { code: "ECONNRESET" });

module.exports = { IncomingMessage, begin, addBody, complete, wantsKeepAlive, reset };
