// Streams. The two halves are in internal/readable.js and internal/writable.js.
const { coded } = require("internal/errors");
const { nextTick } = require("internal/loop");
const { Readable } = require("internal/readable");
const { Stream } = require("internal/stream");
const { Writable, startWriting } = require("internal/writable");

class Duplex extends Readable {
  constructor(options = {}) {
    super(options);
    startWriting(this, options);
  }
}
for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(Writable.prototype))) {
  if (name !== "constructor") Object.defineProperty(Duplex.prototype, name, property);
}

class Transform extends Duplex {
  #onRead = null;

  constructor(options = {}) {
    super(options);
    if (options.transform) this._transform = options.transform;
    if (options.flush) this._flush = options.flush;
  }

  _write(chunk, encoding, done) {
    this._transform(chunk, encoding, (error, result) => {
      if (error) return done(error);
      if (result !== undefined && result !== null) this.push(result);
      if (this.readableLength < this.readableHighWaterMark) return done();
      return void (this.#onRead = done);
    });
  }

  _read() {
    const done = this.#onRead;
    this.#onRead = null;
    done?.();
  }

  _final(done) {
    const finish = (error, result) => {
      if (result !== undefined && result !== null) this.push(result);
      if (!error) this.push(null);
      done(error);
    };
    if (this._flush) this._flush(finish);
    else finish();
  }
}

class PassThrough extends Transform {
  _transform(chunk, encoding, done) {
    done(null, chunk);
  }
}

function finished(stream, ...rest) {
  let callback = rest.at(-1);
  const finish = (error) => {
    callback?.(error);
    callback = null;
  };
  const isDone = () => (stream._writableState ? stream.writableFinished : stream.readableEnded);
  if (isDone()) nextTick(finish);
  stream.on("error", finish).on(stream._writableState ? "finish" : "end", () => finish());
  stream.on("close", () =>
    finish(isDone() ? undefined : coded(Error, "ERR_STREAM_PREMATURE_CLOSE", "Premature close")),
  );
}

async function pump(source, target) {
  let failure = null;
  const ended = new Promise((resolve) => finished(target, (error) => resolve((failure = error))));
  for await (const chunk of source) {
    if (!target.write(chunk)) await Promise.race([ended, new Promise((resolve) => target.once("drain", resolve))]);
    if (failure) throw failure;
  }
  if (target === process.stdout || target === process.stderr) return;
  target.end();
  if (await ended) throw failure;
}

// Each stage is a stream, or a function of the one before; the first may be any iterable.
async function runPipeline(stages) {
  const pumps = [];
  try {
    let source = typeof stages[0] === "function" ? stages[0]() : stages[0];
    for (const stage of stages.slice(1)) {
      if (typeof stage !== "function") pumps.push(pump(source, stage));
      source = typeof stage === "function" ? stage(source) : stage;
    }
    if (stages.at(-1)._readableState) source.resume();
    return (await Promise.all([source, ...pumps]))[0];
  } catch (error) {
    for (const stage of stages) if (stage !== process.stdout) stage.destroy?.();
    throw error;
  }
}

function pipeline(...args) {
  const callback = args.pop();
  const stages = Array.isArray(args[0]) && args.length === 1 ? args[0] : args;
  runPipeline(stages).then(
    (value) => nextTick(callback, undefined, value instanceof Stream ? undefined : value),
    (error) => nextTick(callback, error),
  );
  return stages.at(-1);
}

const promised =
  (start) =>
  (...args) =>
    new Promise((resolve, reject) => start(...args, (error, value) => (error ? reject(error) : resolve(value))));
const promises = { pipeline: promised(pipeline), finished: promised(finished) };

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  pipeline,
  finished,
  promises,
});
