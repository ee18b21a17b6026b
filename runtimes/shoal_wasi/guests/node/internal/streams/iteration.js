// Readable streams to and from async iterators, and the operators that are built on those.
const { AbortError, coded, requireType, wrongType } = require("internal/errors");
const { finished } = require("internal/streams/ending");
const { Readable } = require("internal/streams/readable");

function from(source, options) {
  const items = typeof source === "string" || Buffer.isBuffer(source) ? [source] : source;
  const iterator = (items?.[Symbol.asyncIterator] ?? items?.[Symbol.iterator])?.call(items);
  if (!iterator) throw wrongType("iterable", "an instance of Iterable", source);
  let isPulling = false;
  async function pull(stream) {
    isPulling = true;
    for (let wantsMore = true; wantsMore && !stream.destroyed;) {
      const { done, value } = await iterator.next();
      const chunk = done ? null : await value;
      if (chunk === null && !done)
        throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
      wantsMore = stream.push(chunk);
    }
    isPulling = false;
  }
  return new Readable({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    read() {
      if (!isPulling) pull(this).catch((error) => this.destroy(error));
    },
    destroy: (error, done) => (async () => iterator.return?.())().then(() => done(error), done),
  });
}

async function* iterate(stream, { destroyOnReturn = true } = {}) {
  let [wake, outcome] = [null, undefined];
  const onReadable = () => wake?.();
  stream.on("readable", onReadable);
  const stop = finished(stream, { writable: false }, (error) => onReadable((outcome = error ?? null)));
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (outcome) throw outcome;
      else if (outcome === null) return;
      else await new Promise((resolve) => (wake = resolve));
    }
  } finally {
    if (outcome || (destroyOnReturn && outcome === undefined)) {
      stream.destroy();
    } else {
      stream.removeListener("readable", onReadable);
      stop();
    }
  }
}

// Yields [chunk, what `work` gave for it], in order, with up to `concurrency` calls under way.
async function* worked(stream, work, { concurrency = 1, signal } = {}) {
  const running = [];
  for await (const chunk of stream) {
    if (signal?.aborted) throw new AbortError(signal);
    running.push((async () => [chunk, await work(chunk, { signal })])());
    running.at(-1).catch(() => {}); // It is reported in its turn.
    if (running.length >= concurrency) yield await running.shift();
  }
  for (const result of running) yield await result;
}

const lazily = (generate) =>
  function (first, options) {
    return from(generate(this, first, options));
  };

async function firstWhere(stream, test, options) {
  for await (const pair of worked(stream, requireType("fn", "function", test), options)) if (pair[1]) return pair;
  return undefined;
}

const operators = {
  [Symbol.asyncIterator]() {
    return iterate(this);
  },
  iterator(options) {
    return iterate(this, options);
  },
  map: lazily(async function* (stream, change, options) {
    for await (const [, result] of worked(stream, change, options)) yield result;
  }),
  filter: lazily(async function* (stream, keeps, options) {
    for await (const [chunk, kept] of worked(stream, keeps, options)) if (kept) yield chunk;
  }),
  flatMap: lazily(async function* (stream, expand, options) {
    for await (const [, results] of worked(stream, expand, options)) yield* results;
  }),
  drop: lazily(async function* (stream, count) {
    for await (const chunk of stream) if (count-- <= 0) yield chunk;
  }),
  take: lazily(async function* (stream, count) {
    if (count <= 0) return;
    for await (const chunk of stream) {
      yield chunk;
      if (--count <= 0) return;
    }
  }),
  toArray() {
    return Array.fromAsync(this);
  },
  async forEach(visit, options) {
    await firstWhere(this, async (...args) => void (await visit(...args)), options);
  },
  async find(test, options) {
    return (await firstWhere(this, test, options))?.[0];
  },
  async some(test, options) {
    return (await firstWhere(this, test, options)) !== undefined;
  },
  async every(test, options) {
    return !(await this.some(async (...args) => !(await test(...args)), options));
  },
  async reduce(combine, ...initial) {
    let [total, started] = [initial[0], initial.length > 0];
    for await (const chunk of this) [total, started] = [started ? await combine(total, chunk) : chunk, true];
    if (!started) throw coded(TypeError, "ERR_MISSING_ARGS", "Reduce of an empty stream requires an initial value");
    return total;
  },
  compose(next) {
    return require("internal/streams/pipeline").compose(this, next);
  },
  async [Symbol.asyncDispose]() {
    await new Promise((resolve) => finished(this.destroy(), resolve));
  },
};

module.exports = { from, operators };
