// Readable streams.
const { Buffer } = require("buffer");
const { StringDecoder } = require("string_decoder");
const { nextTick } = require("internal/loop");
const { Stream, closeIfDone } = require("internal/stream");

class Readable extends Stream {
  readableEnded = false;
  readableFlowing = null;
  readableLength = 0;

  constructor(options = {}) {
    super(options);
    this.readableObjectMode = Boolean(options.objectMode ?? options.readableObjectMode);
    this.readableHighWaterMark = options.highWaterMark ?? (this.readableObjectMode ? 16 : 1 << 16);
    const state = { chunks: [], reading: false, finished: false, scheduled: false, news: false, decoder: null };
    Object.defineProperty(this, "_readableState", { value: state });
    if (options.read) this._read = options.read;
    if (options.encoding) this.setEncoding(options.encoding);
  }

  static from(source, options) {
    const items = typeof source === "string" || source instanceof Uint8Array ? [source] : source;
    const iterator = (items[Symbol.asyncIterator] ?? items[Symbol.iterator]).call(items);
    async function read() {
      try {
        const { done, value } = await iterator.next();
        this.push(done ? null : await value);
      } catch (error) {
        this.destroy(error);
      }
    }
    return new Readable({ objectMode: true, ...options, read });
  }

  get readable() {
    return !this.destroyed && !this.readableEnded;
  }

  setEncoding(encoding) {
    const state = this._readableState;
    state.decoder = new StringDecoder(encoding);
    state.chunks = state.chunks.map((chunk) => state.decoder.write(chunk));
    this.readableLength = state.chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    return this;
  }

  push(given, encoding) {
    const state = this._readableState;
    let chunk = given;
    if (given === null) chunk = state.decoder?.end() || null;
    else if (state.decoder) chunk = state.decoder.write(given);
    else if (!this.readableObjectMode && !Buffer.isBuffer(given)) chunk = Buffer.from(given, encoding);
    if (chunk !== null && this.#sizeOf(chunk)) {
      state.chunks.push(chunk);
      this.readableLength += this.#sizeOf(chunk);
    }
    Object.assign(state, { reading: false, news: true, finished: state.finished || given === null });
    this.#schedule();
    return !state.finished && this.readableLength < this.readableHighWaterMark;
  }

  unshift(chunk) {
    this._readableState.chunks.unshift(chunk);
    this.readableLength += this.#sizeOf(chunk);
  }

  read(size) {
    const { chunks, finished } = this._readableState;
    let chunk = null;
    if (chunks.length && (finished || !(size > this.readableLength))) {
      chunk = this.#take(this.readableObjectMode || this.readableFlowing ? 1 : chunks.length);
      if (!this.readableObjectMode && size < chunk.length) {
        this.unshift(chunk.slice(size));
        chunk = chunk.slice(0, size);
      }
    }
    if (chunk === null || !chunks.length) this.#request();
    if (finished) this.#schedule();
    if (chunk !== null) this.emit("data", chunk);
    return chunk;
  }

  #sizeOf(chunk) {
    return this.readableObjectMode ? 1 : chunk.length;
  }

  #take(count) {
    const taken = this._readableState.chunks.splice(0, count);
    const chunk = count === 1 ? taken[0] : this._readableState.decoder ? taken.join("") : Buffer.concat(taken);
    this.readableLength -= this.#sizeOf(chunk);
    return chunk;
  }

  #request() {
    const state = this._readableState;
    if (state.reading || state.finished || this.destroyed) return;
    state.reading = true;
    this._read(this.readableHighWaterMark);
  }

  #schedule() {
    if (this._readableState.scheduled) return;
    this._readableState.scheduled = true;
    nextTick(() => this.#advance());
  }

  #advance() {
    const state = this._readableState;
    state.scheduled = false;
    if (this.destroyed) return;
    if (this.listenerCount("readable")) {
      const hasNews = state.news;
      state.news = false;
      if (hasNews) this.emit("readable");
      else if (!state.chunks.length) this.#request();
    }
    while (this.readableFlowing && !this.destroyed && this.read() !== null);
    const consumed = this.readableFlowing || this.listenerCount("readable");
    if (state.finished && !state.chunks.length && consumed && !this.readableEnded && !this.destroyed) {
      this.readableEnded = true;
      this.emit("end");
      closeIfDone(this);
    }
  }

  on(name, listener) {
    super.on(name, listener);
    if (name === "data" && this.readableFlowing !== false) this.resume();
    if (name === "readable") this.#schedule();
    return this;
  }

  pause() {
    this.readableFlowing = false;
    return this;
  }

  resume() {
    this.readableFlowing = true;
    this.#schedule();
    return this;
  }

  isPaused() {
    return this.readableFlowing === false;
  }

  pipe(target, { end = true } = {}) {
    this.on("data", (chunk) => {
      if (target.write(chunk) !== false) return;
      this.pause();
      target.once("drain", () => this.resume());
    });
    if (end) this.once("end", () => target.end());
    target.emit("pipe", this);
    this.resume();
    return target;
  }

  async *[Symbol.asyncIterator]() {
    let wake = () => {};
    for (const name of ["readable", "end", "error", "close"]) this.on(name, () => wake());
    try {
      while (this.readable) {
        const chunk = this.read();
        if (chunk !== null) yield chunk;
        else await new Promise((resolve) => (wake = resolve));
      }
      if (!this.readableEnded) await new Promise(nextTick);
      if (this.errored) throw this.errored;
    } finally {
      this.destroy();
    }
  }

  toArray() {
    return Array.fromAsync(this);
  }

  map(change) {
    return this.flatMap(async (chunk) => [await change(chunk)]);
  }

  filter(keeps) {
    return this.flatMap(async (chunk) => ((await keeps(chunk)) ? [chunk] : []));
  }

  flatMap(expand) {
    async function* expanded(source) {
      for await (const chunk of source) yield* await expand(chunk);
    }
    return Readable.from(expanded(this));
  }

  async forEach(visit) {
    for await (const chunk of this) await visit(chunk);
  }

  async reduce(combine, ...initial) {
    let [total, started] = [initial[0], initial.length > 0];
    for await (const chunk of this) [total, started] = [started ? await combine(total, chunk) : chunk, true];
    if (!started) throw new TypeError("Reduce of an empty stream requires an initial value");
    return total;
  }
}

module.exports = { Readable };
