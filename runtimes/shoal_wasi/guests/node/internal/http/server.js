// An HTTP server. A connection's requests are answered one at a time.
const net = require("net");
const { extend, hide } = require("internal/define");
const { coded } = require("internal/errors");
const { IncomingMessage, addBody, begin, complete, reset, wantsKeepAlive } = require("internal/http/incoming");
const { OutgoingMessage, pairsOf, requireUnsent, validateHeaderValue } = require("internal/http/outgoing");
const { Parser } = require("internal/http/parser");
const { STATUS_CODES } = require("internal/http/statuses");
const { nextTick } = require("internal/loop");

const [CONNECTIONS, OPTIONS] = [Symbol("connections"), Symbol("options")];

function ServerResponse(request) {
  OutgoingMessage.call(this);
  Object.assign(this, { req: request, sendDate: true, _hasBody: request.method !== "HEAD" });
  if (request.httpVersion === "1.0") this.useChunkedEncodingByDefault = false;
}

extend(ServerResponse, OutgoingMessage, {
  statusCode: 200,
  statusMessage: undefined,

  _implicitHeader() {
    this.writeHead(this.statusCode);
  },

  writeHead(status, reason, given) {
    requireUnsent(this, "write");
    const code = status | 0;
    if (code < 100 || code > 999)
      throw coded(RangeError, "ERR_HTTP_INVALID_STATUS_CODE", `Invalid status code: ${status}`);
    this.statusCode = code;
    this.statusMessage = typeof reason === "string" ? reason : this.statusMessage || STATUS_CODES[code] || "unknown";
    validateHeaderValue("statusMessage", this.statusMessage);
    const headers = pairsOf(typeof reason === "string" ? given : (given ?? reason));
    for (const [name] of headers) if (this.hasHeader(name)) this.removeHeader(name);
    for (const [name, value] of headers) this.appendHeader(name, value);
    if (code === 204 || code === 304 || code < 200) this._hasBody = false;
    this._storeHeader(`HTTP/1.1 ${code} ${this.statusMessage}`);
    return this;
  },

  writeContinue(callback) {
    this.socket.write("HTTP/1.1 100 Continue\r\n\r\n", callback);
  },

  writeEarlyHints({ link }, callback) {
    validateHeaderValue("link", link);
    this.socket.write(`HTTP/1.1 103 Early Hints\r\nLink: ${[link].flat().join(", ")}\r\n\r\n`, callback);
  },

  assignSocket(socket) {
    [this.socket, socket._httpMessage] = [socket, this];
    this.emit("socket", socket);
    this._flush();
  },

  detachSocket(socket) {
    this.socket = socket._httpMessage = null;
  },
});

function announceClosed(response) {
  if (response.closed) return;
  response.closed = response.destroyed = true;
  response.emit("close");
}

class Connection {
  request = null;
  response = null;

  constructor(server, socket) {
    Object.assign(this, { server, socket: Object.assign(socket, { server }) });
    const handlers = {
      onHead: (start, fields) => this.#onHead(start, fields),
      onBody: (bytes) => addBody(this.request, bytes),
      onEnd: (trailers) => this.#onEnd(trailers),
    };
    this.parser = new Parser(true, handlers, server.maxHeaderSize);
    this.listeners = Object.entries({
      data: (bytes) => this.#feed(bytes),
      end: () => (this.request && !this.request.complete ? socket.destroy() : socket.end()),
      error: (error) => server.emit("clientError", error, socket),
      close: () => this.#onClose(),
      drain: () => this.response?._drained(),
      timeout: () => this.#onTimeout(),
    });
    for (const [name, listener] of this.listeners) socket.on(name, listener);
    if (server.timeout) socket.setTimeout?.(server.timeout);
    server[CONNECTIONS].add(this);
  }

  get isIdle() {
    return !this.request && this.parser.isBetweenMessages;
  }

  #feed(bytes) {
    if (bytes && this.parser.isHeld) this.socket.pause();
    const error = this.parser.feed(bytes);
    if (!error || this.server.emit("clientError", error, this.socket)) return;
    this.#refuse(error.code === "HPE_HEADER_OVERFLOW" ? 431 : 400);
  }

  #refuse(status) {
    if (this.socket.writable && !this.response?._headerSent)
      this.socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    this.socket.destroy();
  }

  #onHead(start, fields) {
    const { server, socket } = this;
    const request = begin(new server[OPTIONS].IncomingMessage(socket), start, fields);
    const event =
      request.method === "CONNECT"
        ? "connect"
        : request.headers.upgrade && /\bupgrade\b/i.test(request.headers.connection) && "upgrade";
    this.request = request;
    if (socket.timeout !== (server.timeout || undefined)) socket.setTimeout?.(server.timeout || undefined);
    if (event === "connect" || (event && server.listenerCount(event))) return this.#handOver(event);

    const response = (this.response = new server[OPTIONS].ServerResponse(request));
    Object.assign(response, {
      shouldKeepAlive: wantsKeepAlive(request) && !this.isClosing,
      _keepAliveTimeout: server.keepAliveTimeout,
    });
    response.assignSocket(socket);
    response.on("finish", () => this.#onFinish());
    const { host, expect } = request.headers;
    if (host === undefined && request.httpVersion === "1.1" && server.requireHostHeader) {
      response.writeHead(400, { Connection: "close" }).end();
    } else if (expect === undefined) {
      server.emit("request", request, response);
    } else if (!/\b100-continue\b/i.test(expect)) {
      if (!server.emit("checkExpectation", request, response)) response.writeHead(417).end();
    } else if (!server.emit("checkContinue", request, response)) {
      response.writeContinue();
      server.emit("request", request, response);
    }
    return true;
  }

  // From here on the bytes are not HTTP's.
  #handOver(event) {
    const { server, socket, request } = this;
    for (const [name, listener] of this.listeners) socket.removeListener(name, listener);
    server[CONNECTIONS].delete(this);
    socket.readableFlowing = null;
    request.upgrade = true;
    if (!server.emit(event, request, socket, this.parser.detach())) socket.destroy();
    return false;
  }

  #onEnd(trailers) {
    this.parser.isHeld = true;
    complete(this.request, trailers);
    if (!this.request.upgrade && !this.response) nextTick(() => this.#next());
  }

  #onFinish() {
    const { request, response, socket } = this;
    if (!response) return;
    this.response = null;
    if (!request._consuming && !request.readableFlowing) request.resume();
    response.detachSocket(socket);
    nextTick(announceClosed, response);
    if (!response.shouldKeepAlive || this.isClosing) socket.destroySoon ? socket.destroySoon() : socket.end();
    else if (request.complete) this.#next();
  }

  #next() {
    if (!this.socket.writable) return;
    [this.request, this.parser.isHeld] = [null, false];
    if (this.server.keepAliveTimeout) this.socket.setTimeout?.(this.server.keepAliveTimeout + 1000);
    this.socket.resume();
    this.#feed();
  }

  #onTimeout() {
    const listeners = [this.request && !this.request.complete ? this.request : null, this.response, this.server];
    if (!listeners.filter((emitter) => emitter?.emit("timeout", this.socket)).length) this.socket.destroy();
  }

  #onClose() {
    this.server[CONNECTIONS].delete(this);
    if (this.response) announceClosed(this.response);
    if (this.response || !this.request?.complete) this.request?.destroy(reset("aborted"));
  }
}

function Server(given, listener) {
  if (!(this instanceof Server)) return new Server(given, listener);
  if (typeof given === "function") return Server.call(this, {}, given);
  const options = { IncomingMessage, ServerResponse, ...given };
  const {
    keepAliveTimeout = 5000,
    headersTimeout = 60000,
    requestTimeout = 300000,
    requireHostHeader = true,
    maxHeaderSize,
  } = options;
  net.Server.call(this, { allowHalfOpen: true });
  Object.assign(this, {
    timeout: 0,
    keepAliveTimeout,
    headersTimeout,
    requestTimeout,
    requireHostHeader,
    maxHeaderSize,
  });
  hide(hide(this, OPTIONS, options), CONNECTIONS, new Set());
  this.on("connection", (socket) => new Connection(this, socket));
  if (listener) this.on("request", listener);
}

extend(Server, net.Server, {
  close(callback) {
    this.closeIdleConnections();
    for (const connection of this[CONNECTIONS]) connection.isClosing = true;
    return net.Server.prototype.close.call(this, callback);
  },
  closeIdleConnections() {
    for (const connection of this[CONNECTIONS]) if (connection.isIdle) connection.socket.destroy();
  },
  closeAllConnections() {
    for (const { socket } of this[CONNECTIONS]) socket.destroy();
  },
  setTimeout(delay, callback) {
    this.timeout = delay;
    return callback ? this.on("timeout", callback) : this;
  },
});

module.exports = { Server, ServerResponse };
