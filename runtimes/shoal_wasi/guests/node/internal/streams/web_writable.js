// The web's writable streams.
const { invalidState, quietPromise } = require("internal/streams/web_readable");

// What a stream, its controller and its writer share. Each call to the underlying sink waits for the one before.
class Sink {
  state = "writable";
  queued = 0;
  isLocked = false;
  closed = quietPromise();
  ready = quietPromise();
  aborter = new AbortController();
  #last;

  constructor(underlying, { highWaterMark = 1, size = () => 1 }) {
    Object.assign(this, { underlying, highWaterMark, size, controller: new WritableStreamDefaultController(this) });
    if (highWaterMark > 0) this.ready.resolve();
    this.#last = Promise.resolve(underlying.start?.(this.controller)).catch((error) => this.fail(error));
  }

  #inTurn(work) {
    const result = this.#last.then(() => (this.state === "errored" ? Promise.reject(this.error) : work()));
    this.#last = result.catch((error) => this.fail(error));
    return result;
  }

  #refusal() {
    return Promise.reject(this.state === "errored" ? this.error : invalidState("WritableStream is closed"));
  }

  write(chunk) {
    if (this.state !== "writable") return this.#refusal();
    const size = this.size(chunk);
    if (this.queued < this.highWaterMark && this.queued + size >= this.highWaterMark) this.ready = quietPromise();
    this.queued += size;
    return this.#inTurn(async () => {
      await this.underlying.write?.(chunk, this.controller);
      if ((this.queued -= size) < this.highWaterMark) this.ready.resolve();
    });
  }

  close() {
    if (this.state !== "writable") return this.#refusal();
    this.state = "closing";
    return this.#inTurn(async () => {
      await this.underlying.close?.();
      this.state = "closed";
      this.closed.resolve();
    });
  }

  fail(error) {
    if (this.state === "errored" || this.state === "closed") return;
    Object.assign(this, { state: "errored", error });
    this.ready.reject(error);
    this.ready = quietPromise();
    for (const { reject } of [this.ready, this.closed]) reject(error);
  }

  async abort(reason) {
    if (this.state === "errored" || this.state === "closed") return;
    this.aborter.abort(reason);
    this.fail(reason);
    await this.underlying.abort?.(reason);
  }
}

class WritableStreamDefaultController {
  #sink;

  constructor(sink) {
    this.#sink = sink;
  }

  get signal() {
    return this.#sink.aborter.signal;
  }

  error(reason) {
    this.#sink.fail(reason);
  }
}

let sinkOf;

class WritableStreamDefaultWriter {
  #sink;
  #isReleased = false;

  constructor(stream) {
    this.#sink = sinkOf(stream);
    if (this.#sink.isLocked) throw invalidState("WritableStream is locked");
    this.#sink.isLocked = true;
  }

  #use(method, value) {
    return this.#isReleased ? Promise.reject(invalidState("Writer has been released")) : this.#sink[method](value);
  }

  get closed() {
    return this.#sink.closed.promise;
  }

  get ready() {
    return this.#sink.ready.promise;
  }

  get desiredSize() {
    return this.#sink.state === "errored" ? null : this.#sink.highWaterMark - this.#sink.queued;
  }

  write(chunk) {
    return this.#use("write", chunk);
  }

  close() {
    return this.#use("close");
  }

  abort(reason) {
    return this.#use("abort", reason);
  }

  releaseLock() {
    if (!this.#isReleased) this.#sink.isLocked = false;
    this.#isReleased = true;
  }
}

class WritableStream {
  #sink;

  static {
    sinkOf = (stream) => stream.#sink;
  }

  constructor(underlying = {}, strategy = {}) {
    this.#sink = new Sink(underlying, strategy);
  }

  get locked() {
    return this.#sink.isLocked;
  }

  get [Symbol.toStringTag]() {
    return "WritableStream";
  }

  getWriter() {
    return new WritableStreamDefaultWriter(this);
  }

  close() {
    return this.locked ? Promise.reject(invalidState("WritableStream is locked")) : this.#sink.close();
  }

  abort(reason) {
    return this.locked ? Promise.reject(invalidState("WritableStream is locked")) : this.#sink.abort(reason);
  }
}

module.exports = { WritableStream, WritableStreamDefaultWriter, WritableStreamDefaultController };
