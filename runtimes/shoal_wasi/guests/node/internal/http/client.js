// A request that this program makes.
const { URL, urlToHttpOptions } = require("url");
const { extend, hide } = require("internal/define");
const { AbortError, coded } = require("internal/errors");
const { IncomingMessage, addBody, begin, complete, reset, wantsKeepAlive } = require("internal/http/incoming");
const { OutgoingMessage, pairsOf, validateHeaderName } = require("internal/http/outgoing");
const { Parser } = require("internal/http/parser");
const { nextTick } = require("internal/loop");

const USUALLY_BODILESS = ["GET", "HEAD", "DELETE", "OPTIONS", "TRACE", "CONNECT"];

// (url, options, callback), where either of the first two may be missing.
function readArguments(args) {
  const isUrl = (each) => typeof each === "string" || Boolean(each?.href && each.protocol && each.path === undefined);
  const parts = args
    .filter((each) => typeof each !== "function")
    .map((each) => (isUrl(each) ? urlToHttpOptions(new URL(each)) : each));
  return [Object.assign({}, ...parts), args.find((each) => typeof each === "function")];
}

function chooseAgent({ agent, createConnection, _defaultAgent: usual = require("http").globalAgent }) {
  return agent === false ? new usual.constructor() : (agent ?? (createConnection ? undefined : usual));
}

function ClientRequest(...args) {
  OutgoingMessage.call(this);
  const [given, callback] = readArguments(args);
  const agent = chooseAgent(given);
  const expected = agent?.protocol ?? given._defaultAgent?.protocol ?? "http:";
  const [protocol, path, method] = [
    given.protocol || given._defaultAgent?.protocol || "http:",
    given.path || "/",
    (given.method || "GET").toUpperCase(),
  ];
  if (protocol !== expected)
    throw coded(TypeError, "ERR_INVALID_PROTOCOL", `Protocol "${protocol}" not supported. Expected "${expected}"`);
  if (/[^\x21-\xff]/.test(path))
    throw coded(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");
  validateHeaderName(method, "Method");
  const usualPort = given.defaultPort || agent?.defaultPort || 80;
  const [host, port] = [given.hostname || given.host || "localhost", given.port || usualPort];
  Object.assign(this, {
    agent,
    method,
    path,
    host,
    protocol,
    res: null,
    aborted: false,
    reusedSocket: false,
    timeout: given.timeout,
  });
  Object.assign(this, {
    shouldKeepAlive: Boolean(agent?.keepAlive),
    useChunkedEncodingByDefault: !USUALLY_BODILESS.includes(method),
  });
  hide(this, "_options", { ...given, host, port, signal: undefined });

  for (const [name, value] of pairsOf(given.headers))
    this[Array.isArray(given.headers) ? "appendHeader" : "setHeader"](name, value);
  const authority =
    (host.includes(":") && !host.startsWith("[") ? `[${host}]` : host) + (Number(port) === usualPort ? "" : `:${port}`);
  if (given.setHost !== false && !this.hasHeader("host")) this.setHeader("Host", authority);
  if (given.auth && !this.hasHeader("authorization"))
    this.setHeader("Authorization", `Basic ${Buffer.from(given.auth).toString("base64")}`);
  if (this.hasHeader("expect")) this.flushHeaders();
  if (callback) this.once("response", callback);
  const abort = () => this.destroy(new AbortError(given.signal));
  if (given.signal?.aborted) abort();
  given.signal?.addEventListener("abort", abort);
  this.once("close", () => given.signal?.removeEventListener("abort", abort));

  if (agent) return void agent.addRequest(this, this._options);
  const socket = given.createConnection(
    { ...this._options, path: given.socketPath },
    (error, made) => socket || this.onSocket(made, error),
  );
  if (socket) this.onSocket(socket);
}

function announceClosed(request) {
  if (request.closed) return;
  request.closed = request.destroyed = true;
  request.emit("close");
}

// One request's use of a connection.
class Exchange {
  #hasFailed = false;
  #isInterim = false;
  #canReuse = false;

  constructor(request, socket) {
    Object.assign(this, { request, socket });
    const handlers = {
      onHead: (...head) => this.#onHead(...head),
      onBody: (bytes) => addBody(request.res, bytes),
      onEnd: (trailers) => this.#isInterim || this.#onEnd(trailers),
    };
    this.parser = new Parser(false, handlers, request._options.maxHeaderSize);
    this.listeners = Object.entries({
      data: (bytes) => this.#feed(bytes),
      end: () => (this.parser.finish(), socket.destroy()),
      error: (error) => this.#fail(error),
      close: () => this.#onClose(),
      drain: () => request._drained(),
      timeout: () => (request.emit("timeout"), request.res?.emit("timeout")),
    });
    for (const [name, listener] of this.listeners) socket.on(name, listener);
  }

  #feed(bytes) {
    const error = this.parser.feed(bytes);
    if (error) this.socket.destroy(error);
  }

  #fail(error) {
    if (this.#hasFailed) return;
    this.#hasFailed = true;
    this.request.emit("error", error);
  }

  #leave() {
    for (const [name, listener] of this.listeners) this.socket.removeListener(name, listener);
  }

  #onHead(start, fields, lastsUntilClosed) {
    const { request, socket } = this;
    const response = Object.assign(begin(new IncomingMessage(socket), start, fields), { req: request });
    const status = response.statusCode;
    this.#isInterim = status < 200 && status !== 101;
    if (this.#isInterim) {
      if (status === 100) request.emit("continue");
      request.emit("information", { ...start, headers: response.headers, rawHeaders: fields });
      return false;
    }
    request.res = response;
    if (status === 101 || request.method === "CONNECT") return this.#handOver(status === 101 ? "upgrade" : "connect");
    const hasBody = request.method !== "HEAD" && status !== 204 && status !== 304;
    this.#canReuse = request.shouldKeepAlive && wantsKeepAlive(response) && !(hasBody && lastsUntilClosed);
    if (!request.emit("response", response)) response.resume();
    return hasBody;
  }

  #handOver(event) {
    const { request, socket } = this;
    this.#leave();
    socket.emit("agentRemove");
    socket.readableFlowing = null;
    request.res.upgrade = true;
    if (!request.emit(event, request.res, socket, this.parser.detach())) socket.destroy();
    announceClosed(request);
    return false;
  }

  #onEnd(trailers) {
    const { request, socket } = this;
    this.parser.isHeld = true;
    complete(request.res, trailers);
    if (request.res.upgrade) return;
    const release = () => {
      if (socket.destroyed) return;
      if (!this.#canReuse || !request.agent) return void socket.destroy();
      this.#leave();
      request.destroyed = true;
      nextTick(() => socket.emit("free"));
      return void request.res.once("close", () => announceClosed(request));
    };
    if (request.writableFinished) release();
    else request.once("finish", release);
  }

  #onClose() {
    const { request } = this;
    this.parser.finish();
    if (!request.res) this.#fail(reset("socket hang up"));
    else if (!request.res.complete) request.res.destroy(reset("aborted"));
    announceClosed(request);
  }
}

extend(ClientRequest, OutgoingMessage, {
  _implicitHeader() {
    this._storeHeader(`${this.method} ${this.path} HTTP/1.1`);
  },

  onSocket(socket, error) {
    nextTick(() => {
      if (error) return (this.emit("error", error), announceClosed(this));
      this.socket = socket;
      new Exchange(this, socket);
      if (this.timeout) socket.setTimeout(this.timeout);
      this.emit("socket", socket);
      return this._flush() && this._drained();
    });
  },

  abort() {
    if (!this.aborted) nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  },

  setNoDelay() {},
  setSocketKeepAlive() {},
});

// `request` and `get`, for one of the two modules.
function clientOf(module) {
  function request(...args) {
    const [options, callback] = readArguments(args);
    return new ClientRequest({ _defaultAgent: module.exports.globalAgent, ...options }, callback);
  }
  return { request, get: (...args) => request(...args).end() };
}

module.exports = { ClientRequest, clientOf };
