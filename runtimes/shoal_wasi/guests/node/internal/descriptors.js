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
  return Buffer.from(size === most ? chunk.buffer : chunk.buffer.transfer(size));
}

function readAll(fd, expectedSize) {
  const chunks = [];
  for (let chunk; (chunk = readChunk(fd, chunks.length ? CHUNK : (expectedSize || 4096) + 1));) {
    chunks.push(chunk);
    if (chunks.length === 1 && chunk.length === expectedSize) break; // It was asked for more than this, so there is none.
  }
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

// Reads a pipe when the event loop says that it will not block.
class ReadStream extends Readable {
  #closes;

  constructor(fd, { closes = true } = {}) {
    super({ highWaterMark: CHUNK });
    this.fd = fd;
    this.bytesRead = 0;
    this.#closes = closes;
  }

  _read() {
    loop.watch(this.fd, loop.POLL_IN, () => {
      let chunk;
      try {
        chunk = readChunk(this.fd);
      } catch (error) {
        return void this.destroy(error);
      }
      this.bytesRead += chunk?.length ?? 0;
      this.push(chunk);
    });
  }

  // Paused standard input must not keep the program alive, so it does not read ahead.
  pause() {
    if (!this.#closes) loop.nextTick(() => this.#rest());
    return super.pause();
  }

  #rest() {
    if (!this.readableFlowing && !this.listenerCount("readable") && loop.unwatch(this.fd, loop.POLL_IN))
      this._readableState.reading = false;
  }

  ref() {
    if (!this.destroyed) loop.setReferenced(this.fd, true);
    return this;
  }

  unref() {
    if (!this.destroyed) loop.setReferenced(this.fd, false);
    return this;
  }

  _destroy(error, done) {
    if (this.#closes) loop.close(this.fd);
    else loop.unwatch(this.fd, loop.POLL_IN);
    done(error);
  }
}

// Writes at once, unless it `yields`: a child's stdin must not block while the child waits for us to read its output.
class WriteStream extends Writable {
  constructor(fd, { yields = false, ...options } = {}) {
    super(options);
    this.fd = fd;
    this.bytesWritten = 0;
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
    loop.close(this.fd);
    done(error);
  }
}

function stopBlocking(fd) {
  native.fcntl(fd, SET_FLAGS, NONBLOCK);
}

module.exports = { writeAll, readChunk, readAll, stopBlocking, ReadStream, WriteStream };
