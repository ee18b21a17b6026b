// A listening socket.
const EventEmitter = require("events");
const { extend, hide } = require("internal/define");
const { coded } = require("internal/errors");
const loop = require("internal/loop");
const { addressOf, checkPort, openSocket, readAddress, resolveName, socketError } = require("internal/net/calls");
const { Socket } = require("internal/net/socket");

const BACKLOG = 511;
const LISTENER = Symbol("listener");

function Server(options, listener) {
  if (!(this instanceof Server)) return new Server(options, listener);
  if (typeof options === "function") return Server.call(this, {}, options);
  EventEmitter.call(this);
  Object.assign(this, {
    allowHalfOpen: Boolean(options?.allowHalfOpen),
    pauseOnConnect: Boolean(options?.pauseOnConnect),
    _connections: 0,
  });
  hide(this, LISTENER, { fd: null, path: null, isReferenced: true, isClosing: false });
  if (listener) this.on("connection", listener);
}

function open({ path, host, backlog = BACKLOG }, port) {
  const { address, family } = path ? { address: path, family: 0 } : resolveName(host || "::")[0];
  const fd = openSocket(family);
  const result = native.bind(fd, address, port) || native.listen(fd, backlog);
  if (result >= 0) return fd;
  native.close(fd);
  throw socketError(result, "listen", { address, port });
}

function acceptNext(server) {
  const { fd } = server[LISTENER];
  loop.watch(fd, loop.POLL_IN, () => {
    acceptNext(server);
    const accepted = native.accept(fd);
    if (accepted < 0) return;
    if (server._connections >= server.maxConnections) return void server.emit("drop", void native.close(accepted));
    const socket = Object.assign(new Socket({ fd: accepted, allowHalfOpen: server.allowHalfOpen }), { server });
    server._connections++;
    socket.once("close", () => closeIfIdle(server, server._connections--));
    server.emit("connection", server.pauseOnConnect ? socket.pause() : socket);
  });
}

function closeIfIdle(server) {
  if (!server[LISTENER].isClosing || server._connections) return;
  server[LISTENER].isClosing = false;
  loop.nextTick(() => server.emit("close"));
}

function setReferenced(server, isReferenced) {
  server[LISTENER].isReferenced = isReferenced;
  if (server.listening) loop.setReferenced(server[LISTENER].fd, isReferenced);
  return server;
}

extend(Server, EventEmitter, {
  listen(...args) {
    const [options, callback] = readAddress(args);
    if (this.listening)
      throw coded(Error, "ERR_SERVER_ALREADY_LISTEN", "Listen method has been called more than once without closing.");
    const port = checkPort(options.port ?? 0);
    if (callback) this.once("listening", callback);
    try {
      Object.assign(this[LISTENER], { fd: open(options, port), path: options.path });
    } catch (error) {
      loop.nextTick(() => this.emit("error", error));
      return this;
    }
    options.signal?.addEventListener("abort", () => this.close());
    acceptNext(setReferenced(this, this[LISTENER].isReferenced));
    loop.nextTick(() => this.listening && this.emit("listening"));
    return this;
  },

  close(callback) {
    const { fd, path } = this[LISTENER];
    if (callback)
      this.once(
        "close",
        fd === null ? () => callback(coded(Error, "ERR_SERVER_NOT_RUNNING", "Server is not running.")) : callback,
      );
    if (fd !== null) loop.close(fd);
    if (path && !path.startsWith("\0")) native.unlink(path);
    Object.assign(this[LISTENER], { fd: null, path: null, isClosing: true });
    closeIfIdle(this);
    return this;
  },

  address() {
    return this.listening ? (this[LISTENER].path ?? addressOf(this[LISTENER].fd, false)) : null;
  },
  getConnections(callback) {
    loop.nextTick(callback, null, this._connections);
    return this;
  },
  ref() {
    return setReferenced(this, true);
  },
  unref() {
    return setReferenced(this, false);
  },
  get listening() {
    return this[LISTENER].fd !== null;
  },
  // Test tools take this as the sign that a server listens.
  get _handle() {
    return this.listening ? { fd: this[LISTENER].fd } : null;
  },
  [Symbol.asyncDispose]() {
    return new Promise((resolve) => this.close(resolve));
  },
});

module.exports = { Server };
