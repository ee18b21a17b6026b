// The web's readable streams. A byte stream is read as any other: there is no reader that brings its own buffer.
const { coded, unavailable } = require("internal/errors");

const invalidState = (why) => coded(TypeError, "ERR_INVALID_STATE", `Invalid state: ${why}`);

// A promise whose rejection nobody has to handle.
function quietPromise() {
  const parts = Promise.withResolvers();
  parts.promise.catch(() => {});
  return parts;
}

// What a stream, its controller and its reader share.
class Source {
  state = "readable";
  queue = [];
  queued = 0;
  reads = [];
  reader = null;
  closing = false;
  disturbed = false;
  #pulling = true;
  #pullsAgain = false;

  constructor(underlying, { highWaterMark = underlying.type === "bytes" ? 0 : 1, size = () => 1 }) {
    Object.assign(this, { underlying, highWaterMark, size, controller: new ReadableStreamDefaultController(this) });
    this.#await(underlying.start?.(this.controller), true);
  }

  #await(work, thenPulls) {
    Promise.resolve(work).then(
      () => {
        const pulls = thenPulls || this.#pullsAgain;
        this.#pulling = this.#pullsAgain = false;
        if (pulls) this.pull();
      },
      (error) => this.fail(error),
    );
  }

  pull() {
    if (this.state !== "readable" || this.closing || !(this.reads.length || this.queued < this.highWaterMark)) return;
    if (this.#pulling) return void (this.#pullsAgain = true);
    this.#pulling = true;
    this.#await((async () => this.underlying.pull?.(this.controller))(), false);
  }

  read() {
    this.disturbed = true;
    if (this.state === "errored") return Promise.reject(this.error);
    if (this.state === "closed") return Promise.resolve({ value: undefined, done: true });
    const reading = Promise.withResolvers();
    if (this.queue.length) {
      const { value, size } = this.queue.shift();
      this.queued -= size;
      reading.resolve({ value, done: false });
    } else {
      this.reads.push(reading);
    }
    if (this.closing && !this.queue.length) this.close();
    else this.pull();
    return reading.promise;
  }

  close() {
    this.state = "closed";
    for (const { resolve } of this.reads.splice(0)) resolve({ value: undefined, done: true });
    this.reader?.resolve();
  }

  fail(error) {
    if (this.state !== "readable") return;
    Object.assign(this, { state: "errored", error, queue: [] });
    for (const { reject } of this.reads.splice(0)) reject(error);
    this.reader?.reject(error);
  }

  async cancel(reason) {
    this.disturbed = true;
    if (this.state === "errored") throw this.error;
    if (this.state === "closed") return;
    this.queue = [];
    this.close();
    await this.underlying.cancel?.(reason);
  }
}

class ReadableStreamDefaultController {
  #source;

  constructor(source) {
    this.#source = source;
  }

  get desiredSize() {
    const { state, highWaterMark, queued } = this.#source;
    return state === "errored" ? null : state === "closed" ? 0 : highWaterMark - queued;
  }

  #open() {
    if (this.#source.state !== "readable" || this.#source.closing) throw invalidState("Controller is already closed");
    return this.#source;
  }

  enqueue(value) {
    const source = this.#open();
    if (source.reads.length) {
      source.reads.shift().resolve({ value, done: false });
    } else {
      source.queue.push({ value, size: source.size(value) });
      source.queued += source.queue.at(-1).size;
    }
    source.pull();
  }

  close() {
    const source = this.#open();
    source.closing = true;
    if (!source.queue.length) source.close();
  }

  error(reason) {
    this.#source.fail(reason);
  }
}

let sourceOf;

class ReadableStreamDefaultReader {
  #source;
  #closed = quietPromise();

  constructor(stream) {
    const source = (this.#source = sourceOf(stream));
    if (source.reader) throw invalidState("ReadableStream is locked");
    source.reader = this.#closed;
    if (source.state === "closed") this.#closed.resolve();
    if (source.state === "errored") this.#closed.reject(source.error);
  }

  get closed() {
    return this.#closed.promise;
  }

  read() {
    return this.#source?.read() ?? Promise.reject(invalidState("The reader is not attached to a stream"));
  }

  cancel(reason) {
    return this.#source?.cancel(reason) ?? Promise.reject(invalidState("The reader is not attached to a stream"));
  }

  releaseLock() {
    if (!this.#source) return;
    for (const { reject } of [...this.#source.reads.splice(0), this.#closed]) reject(invalidState("Reader released"));
    this.#source = this.#source.reader = null;
  }
}

class ReadableStream {
  #source;

  static {
    sourceOf = (stream) => stream.#source;
  }

  constructor(underlying = {}, strategy = {}) {
    this.#source = new Source(underlying, strategy);
  }

  static from(items) {
    const iterator = (items[Symbol.asyncIterator] ?? items[Symbol.iterator]).call(items);
    async function pull(controller) {
      const { done, value } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(await value);
    }
    return new ReadableStream({ pull, cancel: (reason) => iterator.return?.(reason) }, { highWaterMark: 0 });
  }

  get locked() {
    return this.#source.reader !== null;
  }

  get [Symbol.for("nodejs.stream.disturbed")]() {
    return this.#source.disturbed;
  }

  get [Symbol.toStringTag]() {
    return "ReadableStream";
  }

  getReader({ mode } = {}) {
    if (mode) throw unavailable(`A reader of the mode "${mode}"`);
    return new ReadableStreamDefaultReader(this);
  }

  cancel(reason) {
    return this.locked ? Promise.reject(invalidState("ReadableStream is locked")) : this.#source.cancel(reason);
  }

  values({ preventCancel = false } = {}) {
    const reader = this.getReader();
    let isOver = false;
    function finish(value) {
      isOver = true;
      reader.releaseLock();
      return { done: true, value };
    }
    return {
      async next() {
        const step = isOver ? finish() : await reader.read();
        return step.done ? finish() : step;
      },
      async return(value) {
        if (!preventCancel && !isOver) await reader.cancel(value);
        return finish(value);
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  [Symbol.asyncIterator](options) {
    return this.values(options);
  }

  async pipeTo(target, { preventClose, preventAbort, preventCancel, signal } = {}) {
    const [reader, writer, stopped] = [this.getReader(), target.getWriter(), quietPromise()];
    const abort = () => stopped.reject(signal.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    writer.closed.catch(stopped.reject);
    try {
      for (let step; !(step = await Promise.race([stopped.promise, reader.read()])).done;)
        await writer.write(step.value);
      if (!preventClose) await writer.close();
    } catch (error) {
      await Promise.allSettled([preventAbort || writer.abort(error), preventCancel || reader.cancel(error)]);
      throw error;
    } finally {
      signal?.removeEventListener("abort", abort);
      reader.releaseLock();
      writer.releaseLock();
    }
  }

  pipeThrough({ writable, readable }, options) {
    this.pipeTo(writable, options).catch(() => {}); // The readable side reports it.
    return readable;
  }

  tee() {
    const [reader, open] = [this.getReader(), new Set()];
    let reading = null;
    const deliver = ({ done, value }) => {
      reading = null;
      for (const controller of open) done ? controller.close() : controller.enqueue(value);
      if (done) open.clear();
    };
    const pull = () => (reading ??= reader.read().then(deliver, (error) => open.forEach((each) => each.error(error))));
    return [0, 1].map(() => {
      let own;
      const cancel = (reason) => (open.delete(own) && !open.size ? reader.cancel(reason) : undefined);
      return new ReadableStream({ start: (controller) => void open.add((own = controller)), pull, cancel });
    });
  }
}

module.exports = {
  ReadableStream,
  ReadableStreamDefaultReader,
  ReadableStreamDefaultController,
  invalidState,
  quietPromise,
};
