// Streams. The parts are in internal/streams/.
const { extend } = require("internal/define");
const { Stream, addAbortSignal, defaultMarks } = require("internal/streams/base");
const { Duplex, PassThrough, Transform } = require("internal/streams/duplex");
const { finished, isDestroyed, isDisturbed, isErrored, isReadable, isWritable } = require("internal/streams/ending");
const { from, operators } = require("internal/streams/iteration");
const { compose, duplexFrom, duplexPair, pipeline, runPipeline } = require("internal/streams/pipeline");
const { Readable } = require("internal/streams/readable");
const { Writable } = require("internal/streams/writable");

extend(Readable, null, operators);
Readable.from = from;
Duplex.from = duplexFrom;
for (const Type of [Readable, Writable, Duplex]) {
  for (const way of ["From", "To"]) {
    Type[`${way.toLowerCase()}Web`] = (...args) =>
      require("internal/streams/adapters")[`${Type.name.toLowerCase()}${way}Web`](...args);
  }
}

const awaiting = (start) =>
  new Promise((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))));
const isOptions = (value) => typeof value === "object" && !value.on && !value.getWriter && !value.writable;

const promises = {
  finished: (stream, options) => awaiting((done) => finished(stream, options, done)),
  pipeline(...stages) {
    const options = stages.length > 1 && isOptions(stages.at(-1)) ? stages.pop() : {};
    return awaiting((done) => runPipeline(stages.length === 1 ? stages[0] : stages, done, options));
  },
};
for (const run of [pipeline, finished]) run[Symbol.for("nodejs.util.promisify.custom")] = promises[run.name];

module.exports = Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  pipeline,
  finished,
  compose,
  duplexPair,
  addAbortSignal,
  isDestroyed,
  isDisturbed,
  isErrored,
  isReadable,
  isWritable,
  destroy: (stream, error) => void stream.destroy(error),
  getDefaultHighWaterMark: (objectMode) => defaultMarks[objectMode ? "objects" : "bytes"],
  setDefaultHighWaterMark: (objectMode, value) => void (defaultMarks[objectMode ? "objects" : "bytes"] = value),
  promises,
});
