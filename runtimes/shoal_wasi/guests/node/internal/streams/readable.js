// Readable streams.
const { Buffer } = require("buffer");
const { StringDecoder } = require("string_decoder");
const { extend } = require("internal/define");
const { coded, wrongType } = require("internal/errors");
const { nextTick } = require("internal/loop");
const {
  Stream,
  attempt,
  commonState,
  destroyIfDone,
  endingMembers,
  fail,
  setUp,
  showFields,
} = require("internal/streams/base");

function startReading(stream, options) {
  stream._readableState = Object.assign(commonState(options, "readable"), {
    buffer: [],
    pipes: [],
    flowing: null,
    reading: false,
    readingMore: false,
    needReadable: false,
    emittedReadable: false,
    readableListening: false,
    resumeScheduled: false,
    dataEmitted: false,
    endEmitted: false,
    decoder: options?.encoding ? new StringDecoder(options.encoding) : null,
    encoding: options?.encoding ?? null,
  });
  if (typeof options?.read === "function") stream._read = options.read;
}

function Readable(options) {
  if (!(this instanceof Readable)) return new Readable(options);
  startReading(this, options);
  setUp(this, options, resumeReading);
}

const resumeReading = (stream) => stream._readableState.needReadable && fillLater(stream);
const sizeOf = (state, chunk) => (state.objectMode ? 1 : chunk.length);
const isStopped = (state) => state.destroyed || state.errored;

function asChunk(state, chunk, encoding) {
  if (state.objectMode || chunk === undefined || Buffer.isBuffer(chunk)) return chunk;
  if (typeof chunk === "string")
    return state.encoding && (encoding ?? state.defaultEncoding) === state.encoding
      ? chunk
      : Buffer.from(chunk, encoding ?? state.defaultEncoding);
  if (ArrayBuffer.isView(chunk)) return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  throw wrongType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
}

function emitData(stream, chunk) {
  stream._readableState.dataEmitted = true;
  stream.emit("data", chunk);
}

function accept(stream, chunk, place) {
  const state = stream._readableState;
  if (state.flowing && !state.length && !state.sync && stream.listenerCount("data")) return emitData(stream, chunk);
  state.length += sizeOf(state, chunk);
  state.buffer[place](chunk);
  return state.needReadable && announceLater(stream);
}

function reachEnd(stream) {
  const state = stream._readableState;
  if (state.ended) return;
  const rest = state.decoder?.end();
  if (rest) state.length += sizeOf(state, state.buffer[state.buffer.push(rest) - 1]);
  state.ended = true;
  if (state.sync) announceLater(stream);
  else announce(stream);
}

function announceLater(stream) {
  const state = stream._readableState;
  state.needReadable = false;
  if (!state.emittedReadable) nextTick(announce, stream);
  state.emittedReadable = true;
}

function announce(stream) {
  const state = stream._readableState;
  state.emittedReadable = false;
  if (!isStopped(state) && (state.length || state.ended)) stream.emit("readable");
  state.needReadable = !state.flowing && !state.ended && state.length <= state.highWaterMark;
  flow(stream);
}

function flow(stream) {
  while (stream._readableState.flowing && stream.read() !== null);
}

// Reads ahead, up to the high-water mark.
function fillLater(stream) {
  const state = stream._readableState;
  if (state.readingMore || !state.constructed) return;
  state.readingMore = true;
  nextTick(() => {
    const hasRoom = () => state.length < state.highWaterMark || (state.flowing && !state.length);
    for (let before = -1; before !== state.length && !state.ended && !state.reading && hasRoom(); stream.read(0))
      before = state.length;
    state.readingMore = false;
  });
}

// How much a `read(size)` can have now.
function available(state, size) {
  if (size <= 0 || !state.length) return 0;
  if (state.objectMode) return 1;
  if (Number.isNaN(size)) return state.flowing ? state.buffer[0].length : state.length;
  return size <= state.length ? size : state.ended ? state.length : 0;
}

function take(state, size) {
  state.length -= size;
  if (state.objectMode || state.buffer[0].length === size) return state.buffer.shift();
  const parts = [];
  for (let left = size; left > 0; left -= parts.at(-1).length) {
    const first = state.buffer[0];
    parts.push(first.length > left ? first.slice(0, left) : state.buffer.shift());
    if (first.length > left) state.buffer[0] = first.slice(left);
  }
  return parts.length === 1 ? parts[0] : state.decoder ? parts.join("") : Buffer.concat(parts, size);
}

function endLater(stream) {
  const state = stream._readableState;
  nextTick(() => {
    if (state.errored || state.closeEmitted || state.endEmitted || state.length) return;
    state.endEmitted = true;
    stream.emit("end");
    if (stream.allowHalfOpen === false && stream.writable) nextTick(() => stream.writable && stream.end());
    else destroyIfDone(stream);
  });
}

function noteListeners(stream) {
  const state = stream._readableState;
  state.readableListening = stream.listenerCount("readable") > 0;
  if (state.resumeScheduled && state.paused === false) state.flowing = true;
  else if (stream.listenerCount("data")) stream.resume();
  else if (!state.readableListening) state.flowing = null;
}

function pipe(source, target, endsTarget) {
  const state = source._readableState;
  const congested = (state.congested ??= new Set());
  const block = () => congested.add(target) && source.pause();
  const release = () => congested.delete(target) && !congested.size && source.listenerCount("data") && source.resume();
  const unpipe = () => source.unpipe(target);
  const onEnd = endsTarget ? () => target.end() : unpipe;
  const onData = (chunk) => target.write(chunk) === false && state.pipes.includes(target) && block();
  function onError(error) {
    unpipe();
    if (!target.listenerCount("error")) target.emit("error", error);
  }
  function onUnpipe(from) {
    if (from !== source) return;
    source.removeListener("end", onEnd).removeListener("data", onData);
    for (const [name, listener] of Object.entries(onTarget)) target.removeListener(name, listener);
    release();
  }
  const onTarget = { unpipe: onUnpipe, drain: release, close: unpipe, finish: unpipe, error: onError };

  state.pipes.push(target);
  for (const [name, listener] of Object.entries(onTarget))
    target[name === "error" && target.prependListener ? "prependListener" : "on"](name, listener);
  if (state.endEmitted) nextTick(onEnd);
  else source.once("end", onEnd);
  source.on("data", onData);
  target.emit("pipe", source);
  if (target.writableNeedDrain) block();
  else if (!state.flowing) source.resume();
  return target;
}

extend(Readable, Stream, endingMembers);
extend(Readable, null, {
  _read() {
    throw coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "The _read() method is not implemented");
  },

  push(given, encoding) {
    const state = this._readableState;
    state.reading = false;
    if (given === null) return (reachEnd(this), false);
    let chunk;
    attempt(
      () => (chunk = asChunk(state, given, encoding)),
      (error) => fail(this, error),
    );
    if (state.objectMode || chunk?.length) {
      if (state.ended) fail(this, coded(Error, "ERR_STREAM_PUSH_AFTER_EOF", "stream.push() after EOF"));
      if (state.ended || isStopped(state)) return false;
      if (state.decoder && ArrayBuffer.isView(chunk)) chunk = state.decoder.write(chunk);
      if (state.objectMode || chunk.length) accept(this, chunk, "push");
    }
    fillLater(this);
    return !state.ended && (state.length < state.highWaterMark || !state.length);
  },

  unshift(given, encoding) {
    const state = this._readableState;
    if (given === null) return this.push(null);
    const chunk = asChunk(state, given, encoding);
    if (!state.objectMode && !chunk?.length) return true;
    if (state.endEmitted)
      fail(this, coded(Error, "ERR_STREAM_UNSHIFT_AFTER_END_EVENT", "stream.unshift() after end event"));
    else if (!isStopped(state))
      accept(this, state.decoder && Buffer.isBuffer(chunk) ? chunk.toString(state.encoding) : chunk, "unshift");
    return state.length < state.highWaterMark;
  },

  read(given) {
    const state = this._readableState;
    const wanted = given === undefined ? NaN : Number.parseInt(given);
    if (wanted > state.highWaterMark) state.highWaterMark = 2 ** Math.ceil(Math.log2(wanted));
    if (wanted !== 0) state.emittedReadable = false;
    const isFull = state.length > 0 && state.length >= state.highWaterMark;
    if (wanted === 0 && state.needReadable && (isFull || state.ended) && state.length)
      return (announceLater(this), null);

    const isLow = state.needReadable || !state.length || state.length - available(state, wanted) < state.highWaterMark;
    if (isLow && !state.ended && !state.reading && state.constructed && !isStopped(state)) {
      state.reading = state.sync = true;
      state.needReadable ||= !state.length;
      attempt(
        () => this._read(state.highWaterMark),
        (error) => fail(this, error),
      );
      state.sync = false;
    }
    const size = available(state, wanted);
    const chunk = size ? take(state, size) : null;
    if (!size) state.needReadable = state.length <= state.highWaterMark;
    if (!state.length && !state.ended) state.needReadable = true;
    if (!state.length && state.ended && !state.endEmitted) endLater(this);
    if (size && !state.errorEmitted && !state.closeEmitted) emitData(this, chunk);
    return chunk;
  },

  setEncoding(encoding) {
    const state = this._readableState;
    state.decoder = new StringDecoder(encoding);
    state.encoding = state.decoder.encoding;
    if (state.objectMode) return this;
    const text = state.buffer.map((chunk) => state.decoder.write(chunk)).join("");
    Object.assign(state, { buffer: text ? [text] : [], length: text.length });
    return this;
  },

  on(name, listener) {
    Stream.prototype.on.call(this, name, listener);
    const state = this._readableState;
    if (name === "data" && state.flowing !== false) this.resume();
    if (name !== "readable" || state.endEmitted || state.readableListening) return this;
    Object.assign(state, { readableListening: true, needReadable: true, flowing: false, emittedReadable: false });
    if (state.length) announceLater(this);
    else if (!state.reading) nextTick(() => (this.read(0), state.ended && !state.endEmitted && announce(this)));
    return this;
  },

  removeListener(name, listener) {
    Stream.prototype.removeListener.call(this, name, listener);
    if (name === "readable") nextTick(noteListeners, this);
    return this;
  },

  resume() {
    const state = this._readableState;
    state.paused = false;
    if (state.flowing) return this;
    state.flowing = !state.readableListening;
    if (state.resumeScheduled) return this;
    state.resumeScheduled = true;
    nextTick(() => {
      if (!state.reading) this.read(0);
      state.resumeScheduled = false;
      this.emit("resume");
      flow(this);
      if (state.flowing && !state.reading) this.read(0);
    });
    return this;
  },

  pause() {
    const state = this._readableState;
    const wasPaused = state.flowing === false;
    Object.assign(state, { flowing: false, paused: true });
    if (!wasPaused) this.emit("pause");
    return this;
  },

  isPaused() {
    return this._readableState.paused === true || this._readableState.flowing === false;
  },

  pipe(target, options) {
    return pipe(this, target, options?.end !== false && !target._isStdio);
  },

  unpipe(only) {
    const state = this._readableState;
    const leaving = state.pipes.filter((target) => !only || target === only);
    state.pipes = state.pipes.filter((target) => !leaving.includes(target));
    for (const target of leaving) target.emit("unpipe", this, { hasUnpiped: false });
    if (!state.pipes.length && (leaving.length || !only)) this.pause();
    return this;
  },

  wrap(old) {
    old.on("data", (chunk) => this.push(chunk) || old.pause?.());
    old.on("end", () => this.push(null)).on("error", (error) => fail(this, error));
    this._read = () => old.resume?.();
    return this;
  },

  get readable() {
    const state = this._readableState;
    return Boolean(state) && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
  },
  set readable(value) {
    if (this._readableState) this._readableState.readable = Boolean(value);
  },
  get readableFlowing() {
    return this._readableState.flowing;
  },
  set readableFlowing(value) {
    if (this._readableState) this._readableState.flowing = value;
  },
  get readableAborted() {
    const state = this._readableState;
    return state.readable !== false && Boolean(isStopped(state)) && !state.endEmitted;
  },
});
Object.assign(Readable.prototype, { addListener: Readable.prototype.on, off: Readable.prototype.removeListener });
showFields(Readable, "_readableState", {
  readableBuffer: "buffer",
  readableDidRead: "dataEmitted",
  readableEncoding: "encoding",
  readableEnded: "endEmitted",
  readableHighWaterMark: "highWaterMark",
  readableLength: "length",
  readableObjectMode: "objectMode",
});

module.exports = { Readable, startReading, resumeReading };
