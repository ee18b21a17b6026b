// Joins streams, iterables and generator functions into one chain, which ends or fails as a whole.
const { AbortError, coded, requireType } = require("internal/errors");
const { nextTick } = require("internal/loop");
const { Duplex, PassThrough } = require("internal/streams/duplex");
const { finished, hasReadSide, hasWriteSide } = require("internal/streams/ending");
const { from } = require("internal/streams/iteration");

const isStream = (stage) => typeof stage?.on === "function" && Boolean(stage.pipe ?? stage.write);

function fromWeb(stage) {
  if (!stage?.getWriter && !stage?.writable?.getWriter) return stage;
  const adapters = require("internal/streams/adapters");
  return stage.getWriter ? adapters.writableFromWeb(stage) : adapters.duplexFromWeb(stage);
}

function runPipeline(given, callback, { signal, end = true } = {}) {
  if (given.length < 2) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "streams" argument must be specified');
  const [streams, stopper] = [[], new AbortController()];
  let [awaited, failure, value] = [0, null, undefined];

  function settle(error) {
    if (error && (!failure || failure.code === "ERR_STREAM_PREMATURE_CLOSE")) failure = error;
    if (error) {
      stopper.abort();
      for (const stream of streams.splice(0)) if (!stream._isStdio) stream.destroy?.(error);
    }
    if (--awaited) return;
    signal?.removeEventListener("abort", abort);
    nextTick(callback, failure ?? undefined, value);
  }
  const abort = () => settle(new AbortError(signal), awaited++);
  function follow(stream, sides) {
    awaited++;
    streams.push(stream);
    finished(stream, sides, settle);
    return stream;
  }

  const stages = given.map(fromWeb);
  let source = typeof stages[0] === "function" ? stages[0]({ signal: stopper.signal }) : stages[0];
  if (isStream(source)) follow(source, { readable: true, writable: false });
  stages.slice(1).forEach((stage, index) => {
    const isLast = index === stages.length - 2;
    if (typeof stage === "function") return void (source = stage(source, { signal: stopper.signal }));
    const ends = !stage._isStdio && (end || !isLast);
    if (!isStream(source)) source = follow(from(source), {});
    source.pipe(stage, { end: ends });
    source = ends ? follow(stage, { readable: !isLast, writable: true }) : stage;
  });
  if (!isStream(source)) {
    awaited++;
    const outcome = source?.[Symbol.asyncIterator] ? from(source).forEach(() => {}) : Promise.resolve(source);
    outcome.then((result) => settle(null, (value = result)), settle);
  }
  if (signal?.aborted) nextTick(abort);
  else signal?.addEventListener("abort", abort);
  return source;
}

function pipeline(...args) {
  const callback = requireType("callback", "function", args.pop());
  return runPipeline(args.length === 1 ? args[0] : args, callback);
}

// One stream, that is written as `writable` is and read as `readable` is.
function joined({ writable, readable }) {
  const duplex = new Duplex({
    writable: Boolean(writable),
    readable: Boolean(readable),
    writableObjectMode: writable?.writableObjectMode,
    readableObjectMode: readable?.readableObjectMode,
    write: (chunk, encoding, done) => (writable.write(chunk, encoding) ? done() : writable.once("drain", done)),
    final: (done) => finished(writable.end(), { readable: false }, done),
    read: () => readable.resume(),
    destroy(error, done) {
      for (const side of [writable, readable]) side?.destroy(error);
      done(error);
    },
  });
  readable?.on("data", (chunk) => duplex.push(chunk) || readable.pause()).on("end", () => duplex.push(null));
  for (const side of [writable, readable]) side?.on("error", (error) => duplex.destroy(error));
  return duplex;
}

function duplexFrom(source) {
  if (source instanceof Duplex) return source;
  if (isStream(source)) return joined({ [hasWriteSide(source) ? "writable" : "readable"]: source });
  if (typeof source === "function") {
    const writable = new PassThrough({ objectMode: true });
    const result = source(writable, {});
    if (!result?.then) return joined({ writable, readable: from(result) });
    result.catch((error) => writable.destroy(error));
    return joined({ writable });
  }
  if (source?.then) return joined({ readable: from([source]) });
  return isStream(source?.readable) || isStream(source?.writable) ? joined(source) : joined({ readable: from(source) });
}

function compose(...stages) {
  const streams = stages.map((stage) => (isStream(stage) ? stage : duplexFrom(fromWeb(stage))));
  const [first, last] = [streams[0], streams.at(-1)];
  const duplex = joined({
    writable: hasWriteSide(first) ? first : undefined,
    readable: hasReadSide(last) ? last : undefined,
  });
  if (streams.length > 1) runPipeline(streams, (error) => error && duplex.destroy(error));
  return duplex;
}

function duplexPair(options) {
  const sides = [0, 1].map(
    (index) =>
      new Duplex({
        ...options,
        read() {},
        write: (chunk, encoding, done) => done(null, sides[1 - index].push(chunk)),
        final: (done) => done(null, sides[1 - index].push(null)),
      }),
  );
  return sides;
}

module.exports = { pipeline, runPipeline, duplexFrom, compose, duplexPair };
