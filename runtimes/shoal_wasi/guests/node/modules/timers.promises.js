// Timers as promises.
const { timers } = require("internal/loop");

function setTimeout(delay, value, { signal } = {}) {
  return new Promise((resolve, reject) => {
    const timer = timers.setTimeout(resolve, delay, value);
    const abort = () => {
      timer.close();
      reject(
        Object.assign(new Error("The operation was aborted", { cause: signal.reason }), {
          name: "AbortError",
          code: "ABORT_ERR",
        }),
      );
    };
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}

async function* setInterval(delay, value, options) {
  for (;;) yield await setTimeout(delay, value, options);
}

const setImmediate = (value) => new Promise((resolve) => timers.setImmediate(resolve, value));

timers.setTimeout[Symbol.for("nodejs.util.promisify.custom")] = setTimeout;
timers.setImmediate[Symbol.for("nodejs.util.promisify.custom")] = setImmediate;

module.exports = { setTimeout, setInterval, setImmediate };
