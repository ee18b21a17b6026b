// One end of a connection.
const { Buffer } = require("buffer");
const { Duplex } = require("stream");
const { extend, hide } = require("internal/define");
const { stopBlocking } = require("internal/descriptors");
const { bytesOf } = require("internal/encodings");
const { coded, errno } = require("internal/errors");
const loop = require("internal/loop");
const { addressOf, checkPort, isIP, openSocket, readAddress, socketError } = require("internal/net/calls");

const CHUNK = 1 << 16;
const SHUT_WRITING = 1;
const [SOCKET_LEVEL, PENDING_ERROR] = [1, 4];
const LINK = Symbol("link");
const scratch = new Uint8Array(CHUNK);

function Socket(options = {}) {
  if (!(this instanceof Socket)) return new Socket(options);
  const { allowHalfOpen = false, signal, fd } = options;
  Duplex.call(this, {
    allowHalfOpen,
    signal,
    emitClose: false,
    decodeStrings: false,
    highWaterMark: options.highWaterMark,
  });
  Object.assign(this, { connecting: false, bytesRead: 0, bytesWritten: 0, server: null, timeout: undefined });
  // `waiting` is what must not happen until the connection is ready.
  hide(this, LINK, { fd: null, isReady: false, isReferenced: true, waiting: [], timer: null, addresses: [] });
  if (fd !== undefined) adopt(this, fd);
}

function adopt(socket, fd) {
  stopBlocking(fd);
  Object.assign(socket[LINK], { fd, isReady: true });
  socket.read(0);
}

function whenReady(socket, work) {
  if (socket[LINK].isReady) work();
  else socket[LINK].waiting.push(work);
}

function becomeReady(socket) {
  socket[LINK].isReady = true;
  for (const work of socket[LINK].waiting.splice(0)) if (!socket.destroyed) work();
  socket.read(0);
}

function connectTo(socket, address, port, version) {
  const link = socket[LINK];
  if (socket.destroyed) return;
  const fd = (link.fd = openSocket(version));
  loop.setReferenced(fd, link.isReferenced);
  function settle(result) {
    if (result < 0) return socket.destroy(socketError(result, "connect", { fd, address, port }));
    socket.connecting = false;
    link.timer?.refresh();
    socket._connected(fd, () => becomeReady(socket));
    socket.emit("connect");
    return socket.emit("ready");
  }
  const result = native.connect(fd, address, port);
  const isUnderWay = result >= 0 || result === errno.EINPROGRESS;
  if (isUnderWay) loop.watch(fd, loop.POLL_OUT, () => settle(native.get_option(fd, SOCKET_LEVEL, PENDING_ERROR)));
  else loop.timers.setImmediate(() => socket.destroyed || settle(result));
}

function receive(socket) {
  const { fd, timer } = socket[LINK];
  const size = native.read(fd, scratch);
  if (size === errno.EAGAIN || size === errno.EINTR) return socket._read();
  if (size < 0) return socket.destroy(socketError(size, "read", { fd }));
  timer?.refresh();
  socket.bytesRead += size;
  socket.push(size ? Buffer.from(scratch.buffer.slice(0, size)) : null);
  return size || socket.read(0);
}

function send(socket, bytes, done) {
  const { fd, timer } = socket[LINK];
  const size = native.write(fd, bytes);
  if (size < 0 && size !== errno.EAGAIN && size !== errno.EINTR) return done(socketError(size, "write", { fd }));
  const sent = Math.max(size, 0);
  timer?.refresh();
  socket.bytesWritten += sent;
  return sent === bytes.length ? done() : loop.watch(fd, loop.POLL_OUT, () => send(socket, bytes.subarray(sent), done));
}

function placeOf(socket, side) {
  const link = socket[LINK];
  return link.fd === null || socket.connecting
    ? (link.addresses[side] ?? {})
    : (link.addresses[side] ??= addressOf(link.fd, side));
}

function setReferenced(socket, isReferenced) {
  socket[LINK].isReferenced = isReferenced;
  if (socket[LINK].fd !== null) loop.setReferenced(socket[LINK].fd, isReferenced);
  return socket;
}

extend(Socket, Duplex, {
  connect(...args) {
    const [{ path, port, host, lookup = require("dns").lookup, family = 0 }, callback] = readAddress(args);
    if (!path && port === undefined)
      throw coded(TypeError, "ERR_MISSING_ARGS", 'The "options" or "port" or "path" argument must be specified');
    const [name, number] = [host || "localhost", path ? 0 : checkPort(port)];
    if (callback) this.once("connect", callback);
    this.connecting = true;
    if (path || isIP(name)) return (loop.nextTick(connectTo, this, path || name, number, path ? 0 : isIP(name)), this);
    lookup(name, { family }, (error, found) => {
      const address = found?.[0]?.address ?? found;
      this.emit("lookup", error, address, isIP(address), name);
      if (error) this.destroy(error);
      else connectTo(this, address, number, isIP(address));
    });
    return this;
  },

  // A TLS socket has more to do here.
  _connected(fd, ready) {
    ready();
  },

  _read() {
    whenReady(this, () => loop.watch(this[LINK].fd, loop.POLL_IN, () => receive(this)));
  },

  _write(chunk, encoding, done) {
    if (!this.connecting && this[LINK].fd === null) return done(coded(Error, "ERR_SOCKET_CLOSED", "Socket is closed"));
    return whenReady(this, () => send(this, bytesOf(chunk, encoding), done));
  },

  _writev(writes, done) {
    this._write(Buffer.concat(writes.map(({ chunk, encoding }) => bytesOf(chunk, encoding))), "buffer", done);
  },

  _final(done) {
    if (!this.connecting && this[LINK].fd === null) return done();
    return whenReady(this, () => done(void native.shutdown(this[LINK].fd, SHUT_WRITING)));
  },

  _destroy(error, done) {
    const link = this[LINK];
    if (link.fd !== null) loop.close(link.fd);
    link.timer?.close();
    Object.assign(link, { fd: null, isReady: false, timer: null });
    this.connecting = false;
    done(error);
    loop.timers.setImmediate(() => this.emit("close", Boolean(error)));
  },

  destroySoon() {
    if (this.writableFinished) this.destroy();
    else this.once("finish", () => this.destroy()).end();
  },

  resetAndDestroy() {
    return this.destroy();
  },

  setTimeout(delay, callback) {
    this.timeout = delay;
    this[LINK].timer?.close();
    this[LINK].timer =
      delay && !this.destroyed ? loop.timers.setTimeout(() => this.emit("timeout"), delay).unref() : null;
    if (callback) this[delay ? "once" : "removeListener"]("timeout", callback);
    return this;
  },

  // Nothing is delayed on this network, and no connection goes stale.
  setNoDelay() {
    return this;
  },
  setKeepAlive() {
    return this;
  },

  ref() {
    return setReferenced(this, true);
  },
  unref() {
    return setReferenced(this, false);
  },
  address() {
    return placeOf(this, 0);
  },
  get pending() {
    return this[LINK].fd === null || this.connecting;
  },
  get bufferSize() {
    return this.writableLength;
  },
  get readyState() {
    if (this.connecting) return "opening";
    return this.readable ? (this.writable ? "open" : "readOnly") : this.writable ? "writeOnly" : "closed";
  },
});
for (const [side, prefix] of ["local", "remote"].entries()) {
  for (const field of ["Address", "Port", "Family"]) {
    Object.defineProperty(Socket.prototype, prefix + field, {
      configurable: true,
      get() {
        return placeOf(this, side)[field.toLowerCase()];
      },
    });
  }
}

module.exports = { Socket };
