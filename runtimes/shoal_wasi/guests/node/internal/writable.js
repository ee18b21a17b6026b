// Writable streams. `Duplex` borrows these methods, so their state is in a property and not in private fields.
const { Buffer } = require("buffer");
const { coded, wrongType } = require("internal/errors");
const { nextTick } = require("internal/loop");
const { Stream, closeIfDone } = require("internal/stream");

function startWriting(stream, options) {
  const objectMode = Boolean(options.objectMode ?? options.writableObjectMode);
  const state = { queue: [], busy: false, corks: 0, needsDrain: false, decodes: options.decodeStrings !== false };
  Object.defineProperty(stream, "_writableState", { value: state });
  Object.assign(stream, {
    writableObjectMode: objectMode,
    writableLength: 0,
    writableEnded: false,
    writableFinished: false,
  });
  stream.writableHighWaterMark = options.highWaterMark ?? (objectMode ? 16 : 1 << 14);
  if (options.write) stream._write = options.write;
  if (options.final) stream._final = options.final;
}

// Hands queued chunks to `_write`, in a loop while that finishes at once.
function advance(stream) {
  const state = stream._writableState;
  while (state.queue.length && !state.busy && !state.corks && !stream.destroyed) {
    const { chunk, encoding, size, callback } = state.queue.shift();
    let returned = false;
    state.busy = true;
    stream._write(chunk, encoding, (error) => {
      state.busy = false;
      stream.writableLength -= size;
      if (callback) nextTick(callback, error);
      if (error) stream.destroy(error);
      else if (returned) advance(stream);
    });
    returned = true;
  }
  if (state.busy || state.queue.length || stream.destroyed) return;
  if (stream.writableEnded) {
    state.busy = true;
    nextTick(finish, stream);
  } else if (state.needsDrain) {
    state.needsDrain = false;
    nextTick(() => stream.emit("drain"));
  }
}

function finish(stream) {
  const done = (error) => {
    if (error) return void stream.destroy(error);
    stream.writableFinished = true;
    stream.emit("finish");
    return closeIfDone(stream);
  };
  if (stream._final) stream._final(done);
  else done();
}

class Writable extends Stream {
  constructor(options = {}) {
    super(options);
    startWriting(this, options);
  }

  get writable() {
    return !this.destroyed && !this.writableEnded;
  }

  write(chunk, encoding, callback) {
    const state = this._writableState;
    if (typeof encoding === "function") return this.write(chunk, undefined, encoding);
    if (!this.writableObjectMode && typeof chunk !== "string" && !(chunk instanceof Uint8Array)) {
      throw wrongType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
    }
    if (this.writableEnded) this.destroy(coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end"));
    if (this.destroyed) return false;
    if (typeof chunk === "string" && state.decodes && !this.writableObjectMode)
      [chunk, encoding] = [Buffer.from(chunk, encoding), "buffer"];
    const size = this.writableObjectMode ? 1 : chunk.length;
    this.writableLength += size;
    state.queue.push({ chunk, encoding, size, callback });
    advance(this);
    state.needsDrain ||= this.writableLength >= this.writableHighWaterMark;
    return !state.needsDrain;
  }

  end(...args) {
    if (typeof args.at(-1) === "function") this.once("finish", args.pop());
    if (args[0] !== undefined && args[0] !== null) this.write(...args);
    if (this.writableEnded) return this;
    this.writableEnded = true;
    this._writableState.corks = 0;
    advance(this);
    return this;
  }

  cork() {
    this._writableState.corks++;
  }

  uncork() {
    if (this._writableState.corks && !--this._writableState.corks) advance(this);
  }
}

module.exports = { Writable, startWriting };
