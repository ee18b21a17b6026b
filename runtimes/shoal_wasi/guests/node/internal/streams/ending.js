// `finished`, and the questions that can be asked of any stream, a package's own kind included.
const { AbortError, coded, wrongType } = require("internal/errors");
const { nextTick } = require("internal/loop");

const hasReadSide = (stream) =>
  typeof stream?.pipe === "function" &&
  (!stream._writableState || (Boolean(stream._readableState) && stream._readableState.readable !== false)) &&
  (!stream.write || Boolean(stream._readableState) || stream.readable === true);
const hasWriteSide = (stream) => typeof stream?.write === "function" && stream._writableState?.writable !== false;
const isDestroyed = (stream) => Boolean(stream.destroyed);
const prematureClose = () => coded(Error, "ERR_STREAM_PREMATURE_CLOSE", "Premature close");

// Calls back once, when the stream has nothing more to give or take. Returns the function that stops listening.
function finished(stream, ...rest) {
  let callback = rest.pop();
  const {
    readable = hasReadSide(stream),
    writable = hasWriteSide(stream),
    error: heedsErrors = true,
    signal,
  } = rest[0] ?? {};
  if (typeof stream?.on !== "function")
    throw wrongType("stream", "an instance of ReadableStream, WritableStream, or Stream", stream);
  const state = stream._writableState ?? stream._readableState;
  const willClose =
    state?.autoDestroy && state.emitClose && readable === hasReadSide(stream) && writable === hasWriteSide(stream);
  let [ended, written] = [!readable || stream.readableEnded === true, !writable || stream.writableFinished === true];

  function finish(...outcome) {
    const once = callback;
    callback = null;
    signal?.removeEventListener("abort", abort);
    once?.apply(stream, outcome);
  }
  const abort = () => finish(new AbortError(signal));
  const check = () => ended && written && (!willClose || state.closeEmitted) && finish();
  const listeners = {
    end: () => check((ended = true)),
    finish: () => check((written = true)),
    error: (error) => heedsErrors && finish(error),
    close() {
      const isDrained =
        ended || (stream._readableState?.ended && !stream._readableState.length && !stream.readableAborted);
      if (stream.errored instanceof Error) finish(stream.errored);
      else if (isDrained && written) finish();
      else finish(prematureClose());
    },
  };
  for (const [name, listener] of Object.entries(listeners)) stream.on(name, listener);
  if (state ? state.closeEmitted || (state.closed && !state.emitClose) : stream.destroyed) nextTick(listeners.close);
  else if (signal?.aborted) nextTick(abort);
  else nextTick(check);
  signal?.addEventListener("abort", abort);
  return () => {
    callback = null;
    for (const [name, listener] of Object.entries(listeners)) stream.removeListener(name, listener);
  };
}

module.exports = {
  finished,
  hasReadSide,
  hasWriteSide,
  isDestroyed,
  isErrored: (stream) => Boolean(stream?.errored),
  isReadable: (stream) => stream?.readable === true,
  isWritable: (stream) => stream?.writable === true,
  isDisturbed: (stream) =>
    Boolean(stream?.[Symbol.for("nodejs.stream.disturbed")] ?? (stream?.readableDidRead || stream?.readableAborted)),
};
