// Reading and writing descriptors, at once or as streams.
const { Buffer } = require("buffer");
const { Readable, Writable } = require("stream");
const { bytesOf } = require("internal/encodings");
const { check, errno, systemError } = require("internal/errors");
const loop = require("internal/loop");

const CHUNK = 1 << 16;
const [SET_FLAGS, NONBLOCK] = [4, 4];

function writeAll(fd, bytes) {
  for (let done = 0; done < bytes.length;) {
    const size = native.write(fd, done ? bytes.subarray(done) : bytes);
    if (size !== errno.EINTR) done += check(size, "write");
  }
}

// Returns `null` at the end.
function readChunk(fd, most = CHUNK) {
  const chunk = new Uint8Array(most);
  let size;
  do size = native.read(fd, chunk);
  while (size === errno.EINTR);
  if (!check(size, "read")) return null;
  return Buffer.from(size === most ? chunk.buffer : chunk.buffer.slice(0, size));
}

function readAll(fd, expectedSize = 0) {
  const chunks = [];
  for (let chunk; (chunk = readChunk(fd, chunks.length ? CHUNK : expectedSize || 4096));) chunks.push(chunk);
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

// Reads `fd` when the event loop says that it will not block, up to `remaining` bytes.
class ReadStream extends Readable {
  constructor(fd, { closes = true, remaining = Infinity, ...options } = {}) {
    super(options);
    this.fd = fd;
    this.bytesRead = 0;
    Object.defineProperties(this, { _closes: { value: closes }, _most: { value: remaining } });
  }

  _read() {
    loop.watch(this.fd, loop.POLL_IN, () => {
      let chunk;
      try {
        const most = Math.min(this._most - this.bytesRead, this.readableHighWaterMark);
        chunk = most ? readChunk(this.fd, most) : null;
      } catch (error) {
        return void this.destroy(error);
      }
      this.bytesRead += chunk?.length ?? 0;
      this.push(chunk);
    });
  }

  // A paused stream must not keep the program alive.
  pause() {
    if (loop.unwatch(this.fd)) this._readableState.reading = false;
    return super.pause();
  }

  _destroy(error, done) {
    loop.unwatch(this.fd);
    if (this._closes) native.close(this.fd);
    done(error);
  }

  close(callback) {
    if (callback) this.once("close", callback);
    this.destroy();
  }
}

// Writes at once, unless it `yields`: a child's stdin must not block while the child waits for us to read its output.
class WriteStream extends Writable {
  constructor(fd, { closes = true, yields = false, ...options } = {}) {
    super(options);
    this.fd = fd;
    this.bytesWritten = 0;
    Object.defineProperty(this, "_closes", { value: closes });
    if (yields) stopBlocking(fd);
  }

  _write(chunk, encoding, done) {
    const bytes = bytesOf(chunk, encoding);
    const size = native.write(this.fd, bytes);
    if (size < 0 && size !== errno.EAGAIN && size !== errno.EINTR) return done(systemError(size, "write"));
    const written = Math.max(size, 0);
    this.bytesWritten += written;
    if (written === bytes.length) return done();
    loop.watch(this.fd, loop.POLL_OUT, () => this._write(bytes.subarray(written), encoding, done));
  }

  _destroy(error, done) {
    loop.unwatch(this.fd);
    if (this._closes) native.close(this.fd);
    done(error);
  }

  close(callback) {
    this.end(callback);
  }
}

function stopBlocking(fd) {
  native.fcntl(fd, SET_FLAGS, NONBLOCK);
}

module.exports = { writeAll, readChunk, readAll, stopBlocking, ReadStream, WriteStream };
