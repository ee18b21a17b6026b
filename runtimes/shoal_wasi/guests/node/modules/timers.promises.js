// Timers as promises.
const { AbortError } = require("internal/errors");
const { timers } = require("internal/loop");

function waiting(start, stop, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new AbortError(signal);
    const abort = () => reject(new AbortError(signal), stop(timer));
    const timer = start((value) => resolve(value, signal?.removeEventListener("abort", abort)));
    if (!ref) timer.unref();
    signal?.addEventListener("abort", abort);
  });
}

const setTimeout = (delay, value, options) =>
  waiting((done) => timers.setTimeout(done, delay, value), timers.clearTimeout, options);
const setImmediate = (value, options) =>
  waiting((done) => timers.setImmediate(done, value), timers.clearImmediate, options);

async function* setInterval(delay, value, options) {
  for (;;) yield await setTimeout(delay, value, options);
}

timers.setTimeout[Symbol.for("nodejs.util.promisify.custom")] = setTimeout;
timers.setImmediate[Symbol.for("nodejs.util.promisify.custom")] = setImmediate;

const scheduler = { wait: (delay, options) => setTimeout(delay, undefined, options), yield: () => setImmediate() };

module.exports = { setTimeout, setInterval, setImmediate, scheduler };
