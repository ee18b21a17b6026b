// Writable streams.
const { Buffer } = require("buffer");
const { extend } = require("internal/define");
const { codec } = require("internal/encodings");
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

function startWriting(stream, options) {
  stream._writableState = Object.assign(commonState(options, "writable"), {
    buffered: [],
    onFinished: [],
    decodeStrings: options?.decodeStrings !== false,
    writing: false,
    corked: 0,
    pendingcb: 0,
    needDrain: false,
    ending: false,
    finalCalled: false,
    finished: false,
  });
  for (const name of ["write", "writev", "final"])
    if (typeof options?.[name] === "function") stream[`_${name}`] = options[name];
}

function Writable(options) {
  if (!(this instanceof Writable)) return new Writable(options);
  startWriting(this, options);
  setUp(this, options, advance);
}

const afterDestruction = (what) =>
  coded(Error, "ERR_STREAM_DESTROYED", `Cannot call ${what} after a stream was destroyed`);

// Tells all who wait that the stream has failed.
function failWaiting(state) {
  if (state.writing) return;
  for (const { size, callback } of state.buffered.splice(0)) {
    state.length -= size;
    callback?.(state.errored ?? afterDestruction("write"));
  }
  for (const callback of state.onFinished.splice(0)) callback(state.errored ?? afterDestruction("end"));
}

function afterWrite(stream, writes, error) {
  const state = stream._writableState;
  if (!error && state.needDrain && !state.length && !state.ending && !state.destroyed) {
    state.needDrain = false;
    stream.emit("drain");
  }
  state.pendingcb -= writes.length;
  for (const { callback } of writes) callback?.(error ?? null);
  if (error || state.destroyed) failWaiting(state);
  if (error) fail(stream, error);
  else finishIfDone(stream);
}

function hand(stream, writes) {
  const state = stream._writableState;
  let called = false;
  function done(error) {
    if (called) return fail(stream, coded(Error, "ERR_MULTIPLE_CALLBACK", "Callback called multiple times"));
    called = true;
    state.writing = false;
    for (const { size } of writes) state.length -= size;
    if (error) state.errored ??= error;
    if (error && stream._readableState) stream._readableState.errored ??= error;
    if (state.sync) return nextTick(afterWrite, stream, writes, error);
    advance(stream);
    return afterWrite(stream, writes, error);
  }
  state.writing = state.sync = true;
  if (writes.length > 1) stream._writev(writes, done);
  else stream._write(writes[0].chunk, writes[0].encoding, done);
  state.sync = false;
}

// Hands what is waiting to `_write`, for as long as that finishes at once.
function advance(stream) {
  const state = stream._writableState;
  while (
    state.buffered.length &&
    !state.writing &&
    !state.corked &&
    state.constructed &&
    !state.destroyed &&
    !state.errored
  )
    hand(stream, state.buffered.splice(0, stream._writev ? Infinity : 1));
  finishIfDone(stream);
}

function finishIfDone(stream) {
  const state = stream._writableState;
  if (!state.ending || state.finalCalled || state.pendingcb || !state.constructed || state.destroyed || state.errored)
    return;
  state.finalCalled = true;
  function done(error) {
    if (error) {
      for (const callback of state.onFinished.splice(0)) callback(error);
      return fail(stream, error);
    }
    stream.emit("prefinish");
    return nextTick(() => {
      if (state.errored || state.closeEmitted) return;
      state.finished = true;
      for (const callback of state.onFinished.splice(0)) callback(null);
      stream.emit("finish");
      destroyIfDone(stream);
    });
  }
  if (typeof stream._final === "function") attempt(() => stream._final(done), done);
  else done();
}

function asWrite(state, chunk, encoding, callback) {
  if (chunk === null) throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
  if (state.objectMode) return { chunk, encoding, callback, size: 1 };
  if (typeof chunk === "string" && !state.decodeStrings) return { chunk, encoding, callback, size: chunk.length };
  if (typeof chunk !== "string" && !ArrayBuffer.isView(chunk))
    throw wrongType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
  let bytes = typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk;
  if (!Buffer.isBuffer(bytes)) bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  return { chunk: bytes, encoding: "buffer", callback, size: bytes.length };
}

function write(stream, chunk, encoding, callback) {
  const state = stream._writableState;
  if (typeof encoding === "function") return write(stream, chunk, undefined, encoding);
  const request = asWrite(
    state,
    chunk,
    encoding || state.defaultEncoding,
    typeof callback === "function" ? callback : null,
  );
  if (state.ending || state.destroyed) {
    const error = state.ending
      ? coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end")
      : afterDestruction("write");
    if (request.callback) nextTick(callback, error);
    fail(stream, error);
    return false;
  }
  state.pendingcb++;
  state.length += request.size;
  const hasRoom = state.length < state.highWaterMark;
  state.needDrain ||= !hasRoom;
  state.buffered.push(request);
  advance(stream);
  return hasRoom && !state.errored && !state.destroyed;
}

extend(Writable, Stream, endingMembers);
extend(Writable, null, {
  _writev: null,

  _write(chunk, encoding, done) {
    if (!this._writev) throw coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "The _write() method is not implemented");
    this._writev([{ chunk, encoding }], done);
  },

  write(chunk, encoding, callback) {
    return write(this, chunk, encoding, callback);
  },

  end(...args) {
    const state = this._writableState;
    const callback = args.find((each) => typeof each === "function");
    const [chunk, encoding] = args.map((each) => (each === callback ? undefined : each));
    if (chunk !== undefined && chunk !== null) write(this, chunk, encoding);
    if (state.finished || state.destroyed) {
      const error = coded(Error, "ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished");
      if (callback) nextTick(callback, state.finished ? error : afterDestruction("end"));
      return this;
    }
    if (callback) state.onFinished.push(callback);
    Object.assign(state, { corked: 0, ending: true, ended: true });
    advance(this);
    return this;
  },

  cork() {
    this._writableState.corked++;
  },

  uncork() {
    if (this._writableState.corked && !--this._writableState.corked) advance(this);
  },

  setDefaultEncoding(encoding) {
    codec(encoding);
    this._writableState.defaultEncoding = encoding;
    return this;
  },

  pipe() {
    fail(this, coded(Error, "ERR_STREAM_CANNOT_PIPE", "Cannot pipe, not readable"));
  },

  get writable() {
    const state = this._writableState;
    return Boolean(state) && state.writable !== false && !state.destroyed && !state.errored && !state.ending;
  },
  set writable(value) {
    if (this._writableState) this._writableState.writable = Boolean(value);
  },
  get writableNeedDrain() {
    const state = this._writableState;
    return Boolean(state) && state.needDrain && !state.destroyed && !state.ending;
  },
  get writableAborted() {
    const state = this._writableState;
    return state.writable !== false && Boolean(state.destroyed || state.errored) && !state.finished;
  },
});
showFields(Writable, "_writableState", {
  writableBuffer: "buffered",
  writableCorked: "corked",
  writableEnded: "ending",
  writableFinished: "finished",
  writableHighWaterMark: "highWaterMark",
  writableLength: "length",
  writableObjectMode: "objectMode",
});

// A Duplex inherits from Readable, and counts as a Writable too.
const WRITES = Symbol("writes");
Object.defineProperty(Writable.prototype, WRITES, { value: true });
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(object) {
    return this === Writable ? object?.[WRITES] === true : Function.prototype[Symbol.hasInstance].call(this, object);
  },
});

module.exports = { Writable, startWriting, advance, failWaiting };
