// What readable and writable streams share: how they start, and how they end.
// Packages read `_readableState` and `_writableState`, so their fields have Node's names.
const EventEmitter = require("events");
const { extend } = require("internal/define");
const { AbortError } = require("internal/errors");
const { nextTick } = require("internal/loop");

const defaultMarks = { bytes: 1 << 14, objects: 16 };

function Stream(options) {
  EventEmitter.call(this, options);
}

// The oldest kind of stream only emits "data" and "end".
extend(Stream, EventEmitter, {
  pipe(target, { end = true } = {}) {
    this.on("data", (chunk) => target.writable !== false && target.write(chunk) === false && this.pause?.());
    target.on("drain", () => this.resume?.());
    if (end && !target._isStdio) this.once("end", () => target.end());
    target.emit("pipe", this);
    return target;
  },
});

// `side` is "readable" or "writable".
function commonState(options, side) {
  const objectMode = Boolean(options?.objectMode || options?.[`${side}ObjectMode`]);
  const given = options?.highWaterMark ?? options?.[`${side}HighWaterMark`];
  return {
    objectMode,
    highWaterMark: given ?? (objectMode ? defaultMarks.objects : defaultMarks.bytes),
    length: 0,
    ended: false,
    sync: true,
    constructed: true,
    defaultEncoding: options?.defaultEncoding ?? "utf8",
    emitClose: options?.emitClose !== false,
    autoDestroy: options?.autoDestroy !== false,
    destroyed: false,
    errored: null,
    errorEmitted: false,
    closed: false,
    closeEmitted: false,
  };
}

const anyState = (stream) => stream._writableState ?? stream._readableState;

function note(stream, changes) {
  if (stream._readableState) Object.assign(stream._readableState, changes);
  if (stream._writableState) Object.assign(stream._writableState, changes);
}

// Takes the options that both sides have. `resume` is called when `_construct` has finished.
function setUp(stream, options, resume) {
  Stream.call(stream, options);
  if (typeof options?.destroy === "function") stream._destroy = options.destroy;
  if (typeof options?.construct === "function") stream._construct = options.construct;
  if (options?.signal) addAbortSignal(options.signal, stream);
  if (typeof stream._construct !== "function") return;
  note(stream, { constructed: false });
  const done = (error) => {
    note(stream, { constructed: true });
    const { pendingDestroy } = anyState(stream);
    if (pendingDestroy) pendingDestroy(error);
    else if (error) fail(stream, error);
    else nextTick(resume, stream);
  };
  nextTick(() => attempt(() => stream._construct(done), done));
}

function attempt(work, onError) {
  try {
    work();
  } catch (error) {
    onError(error);
  }
}

function emitError(stream, error) {
  if (anyState(stream).errorEmitted) return;
  note(stream, { errorEmitted: true });
  stream.emit("error", error);
}

function fail(stream, error) {
  const state = anyState(stream);
  if (state.destroyed) return;
  if (state.autoDestroy) return void stream.destroy(error);
  note(stream, { errored: state.errored ?? error });
  nextTick(emitError, stream, error);
}

function tearDown(stream, reason, callback) {
  let called = false;
  function done(error) {
    if (called) return;
    called = true;
    note(stream, { closed: true, errored: anyState(stream).errored ?? error ?? null });
    callback?.(error);
    nextTick(() => {
      if (error) emitError(stream, error);
      note(stream, { closeEmitted: true });
      if (anyState(stream).emitClose) stream.emit("close");
    });
  }
  attempt(() => stream._destroy(reason ?? null, done), done);
}

const endingMembers = {
  destroy(reason, callback) {
    const state = anyState(this);
    if (state.destroyed) return (callback?.(), this);
    note(this, { destroyed: true, errored: state.errored ?? reason ?? null });
    if (this._writableState) nextTick(require("internal/streams/writable").failWaiting, this._writableState);
    if (state.constructed) tearDown(this, reason, callback);
    else state.pendingDestroy = (error) => tearDown(this, reason ?? error, callback);
    return this;
  },
  _destroy(error, done) {
    done(error);
  },
  get destroyed() {
    return anyState(this)?.destroyed ?? false;
  },
  set destroyed(destroyed) {
    note(this, { destroyed });
  },
  get closed() {
    return anyState(this)?.closed ?? false;
  },
  get errored() {
    return anyState(this)?.errored ?? null;
  },
  [EventEmitter.captureRejectionSymbol](error) {
    this.destroy(error);
  },
};

function destroyIfDone(stream) {
  const { _readableState: reading, _writableState: writing } = stream;
  const readingDone = !reading || (reading.autoDestroy && (reading.endEmitted || reading.readable === false));
  const writingDone = !writing || (writing.autoDestroy && (writing.finished || writing.writable === false));
  if (readingDone && writingDone) stream.destroy();
}

function addAbortSignal(signal, stream) {
  const abort = () => stream.destroy(new AbortError(signal));
  if (signal.aborted) return (abort(), stream);
  signal.addEventListener("abort", abort);
  return stream.once("close", () => signal.removeEventListener("abort", abort));
}

// Getters such as `readableLength`, each of which shows one field of a state.
function showFields(Type, stateName, fields) {
  for (const [name, field] of Object.entries(fields)) {
    Object.defineProperty(Type.prototype, name, {
      configurable: true,
      get() {
        return this[stateName]?.[field];
      },
    });
  }
}

module.exports = {
  Stream,
  defaultMarks,
  commonState,
  setUp,
  attempt,
  fail,
  endingMembers,
  destroyIfDone,
  addAbortSignal,
  showFields,
};
