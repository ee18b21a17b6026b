// Streams of a file. They open, read and write through `fs`, whose functions packages replace.
const { Buffer } = require("buffer");
const { Readable, Writable } = require("stream");
const { extend, hide } = require("internal/define");
const { optionsOf, pathOf } = require("internal/files");
const loop = require("internal/loop");

const [FILES, HANDLE] = [Symbol("fs"), Symbol("handle")];

// Returns the options for the stream itself.
function describe(
  stream,
  path,
  { fd = null, flags, mode = 0o666, start, autoClose = true, fs = require("fs"), ...rest },
  usualFlags,
) {
  Object.assign(
    stream,
    { fd: fd?.fd ?? fd, start, pos: start },
    fd === null && { path: pathOf(path), flags: flags ?? usualFlags, mode },
  );
  hide(hide(stream, FILES, fs), HANDLE, fd?.close ? fd : null);
  return { ...rest, autoDestroy: autoClose };
}

const members = {
  _construct(done) {
    if (this.fd !== null) return done();
    return this[FILES].open(this.path, this.flags, this.mode, (error, fd) => {
      if (error) return done(error);
      this.fd = fd;
      done();
      this.emit("open", fd);
      return this.emit("ready");
    });
  },
  _destroy(error, done) {
    const { fd } = this;
    this.fd = null;
    if (fd === null) return done(error);
    loop.unwatch(fd, loop.POLL_IN);
    if (this[HANDLE]) return this[HANDLE].close().then(() => done(error), done);
    return this[FILES].close(fd, (failure) => done(error ?? failure));
  },
  get pending() {
    return this.fd === null;
  },
};

function ReadStream(path, given) {
  if (!(this instanceof ReadStream)) return new ReadStream(path, given);
  const { end = Infinity, ...options } = optionsOf(given);
  Object.assign(this, { end, bytesRead: 0 });
  Readable.call(this, { highWaterMark: 1 << 16, ...describe(this, path, options, "r") });
}
extend(ReadStream, Readable, members);
extend(ReadStream, null, {
  _read(wanted) {
    const size = Math.min(wanted, this.end - (this.pos ?? this.bytesRead) + 1);
    if (size <= 0) return void this.push(null);
    const read = () =>
      this[FILES].read(this.fd, Buffer.allocUnsafe(size), 0, size, this.pos, (error, count, buffer) => {
        if (error) return this.destroy(error);
        this.bytesRead += count;
        if (this.pos !== undefined) this.pos += count;
        return this.push(count ? buffer.subarray(0, count) : null);
      });
    // The file may be a pipe, whose reading would hold up everything else.
    return this[FILES] === require("fs") ? loop.watch(this.fd, loop.POLL_IN, read) : read();
  },
  close(callback) {
    if (callback) require("stream").finished(this, () => callback());
    this.destroy();
  },
});

function WriteStream(path, given) {
  if (!(this instanceof WriteStream)) return new WriteStream(path, given);
  const { encoding, ...options } = optionsOf(given);
  this.bytesWritten = 0;
  Writable.call(this, { ...describe(this, path, options, "w"), defaultEncoding: encoding, decodeStrings: true });
}
extend(WriteStream, Writable, members);
extend(WriteStream, null, {
  _write(chunk, encoding, done) {
    this[FILES].write(this.fd, chunk, 0, chunk.length, this.pos, (error, count) => {
      if (error) return done(error);
      this.bytesWritten += count;
      if (this.pos !== undefined) this.pos += count;
      return count < chunk.length ? this._write(chunk.subarray(count), encoding, done) : done();
    });
  },
  _writev(writes, done) {
    this._write(Buffer.concat(writes.map(({ chunk }) => chunk)), "buffer", done);
  },
  close(callback) {
    if (callback && this.closed) return loop.nextTick(callback);
    if (callback) this.once("close", callback);
    return void this.once("finish", () => this.destroy()).end();
  },
});

module.exports = { ReadStream, WriteStream };
