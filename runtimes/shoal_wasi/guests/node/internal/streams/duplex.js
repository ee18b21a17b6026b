// Streams with both sides.
const { extend, hide } = require("internal/define");
const { coded } = require("internal/errors");
const { setUp } = require("internal/streams/base");
const { Readable, resumeReading, startReading } = require("internal/streams/readable");
const { Writable, advance, startWriting } = require("internal/streams/writable");

const ON_READ = Symbol("onRead");

function Duplex(options) {
  if (!(this instanceof Duplex)) return new Duplex(options);
  startReading(this, options);
  startWriting(this, options);
  this.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options?.readable === false)
    Object.assign(this._readableState, { readable: false, ended: true, endEmitted: true });
  if (options?.writable === false)
    Object.assign(this._writableState, {
      writable: false,
      ending: true,
      ended: true,
      finalCalled: true,
      finished: true,
    });
  setUp(this, options, () => (resumeReading(this), advance(this)));
}
extend(Duplex, Readable);
for (const key of Reflect.ownKeys(Writable.prototype)) {
  if (!(key in Duplex.prototype))
    Object.defineProperty(Duplex.prototype, key, Object.getOwnPropertyDescriptor(Writable.prototype, key));
}

function Transform(options) {
  if (!(this instanceof Transform)) return new Transform(options);
  Duplex.call(this, options);
  hide(this, ON_READ, null);
  this._readableState.sync = false;
  if (typeof options?.transform === "function") this._transform = options.transform;
  if (typeof options?.flush === "function") this._flush = options.flush;
  this.on("prefinish", () => this._final !== flush && flush.call(this, (error) => error && this.destroy(error)));
}

function flush(done) {
  const finish = (error, result) => {
    if (error) return done(error);
    if (result !== undefined && result !== null) this.push(result);
    this.push(null);
    return done();
  };
  if (typeof this._flush === "function" && !this.destroyed) this._flush(finish);
  else finish();
}

extend(Transform, Duplex, {
  _final: flush,

  _transform() {
    throw coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "The _transform() method is not implemented");
  },

  // A write is held back for as long as nobody reads what it made.
  _write(chunk, encoding, done) {
    const reading = this._readableState;
    const before = reading.length;
    this._transform(chunk, encoding, (error, result) => {
      if (error) return done(error);
      if (result !== undefined && result !== null) this.push(result);
      const canGoOn = this._writableState.ended || reading.length === before || reading.length < reading.highWaterMark;
      return canGoOn ? done() : void (this[ON_READ] = done);
    });
  },

  _read() {
    const done = this[ON_READ];
    this[ON_READ] = null;
    done?.();
  },
});

function PassThrough(options) {
  if (!(this instanceof PassThrough)) return new PassThrough(options);
  Transform.call(this, options);
}
extend(PassThrough, Transform, { _transform: (chunk, encoding, done) => done(null, chunk) });

module.exports = { Duplex, Transform, PassThrough };
