// Reads a stream line by line. There is no terminal, so there is no editing.
const EventEmitter = require("events");
const { StringDecoder } = require("string_decoder");
const { coded } = require("internal/errors");

class Interface extends EventEmitter {
  #decoder = new StringDecoder();
  #partial = "";
  #prompt;
  #answer = null;
  #onData = (chunk) => this.#receive(this.#decoder.write(chunk));
  closed = false;
  terminal = false;

  constructor(options, output) {
    super();
    const { input, prompt = "> ", ...rest } = options.on ? { input: options, output } : options;
    Object.assign(this, { input, output: rest.output });
    this.#prompt = prompt;
    input.on("data", this.#onData).on("error", (error) => this.emit("error", error));
    input.on("end", () => {
      const last = this.#partial + this.#decoder.end();
      if (last && !this.closed) this.#deliver(last.replace(/\r$/, ""));
      this.close();
    });
    input.resume();
  }

  #receive(text) {
    const all = this.#partial + text;
    // A carriage return at the very end may be half of a line's ending.
    const lines = all.split(all.includes("\r") ? /\r?\n|\r(?!$)/ : "\n");
    this.#partial = lines.pop();
    for (const line of lines) this.#deliver(line);
  }

  #deliver(line) {
    const answer = this.#answer;
    this.#answer = null;
    if (answer) answer(line);
    else this.emit("line", line);
  }

  question(query, ...rest) {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    this.output?.write(query);
    this.#answer = rest.at(-1);
  }

  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  prompt() {
    this.output?.write(this.#prompt);
  }

  write(text) {
    this.#receive(text);
  }

  pause() {
    this.input.pause();
    return this;
  }

  resume() {
    this.input.resume();
    return this;
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.input.removeListener("data", this.#onData).pause();
    this.emit("close");
  }

  [Symbol.asyncIterator]() {
    const events = this.closed ? [] : EventEmitter.on(this, "line", { close: ["close"] });
    return this.#lines(events);
  }

  async *#lines(events) {
    try {
      for await (const [line] of events) yield line;
    } finally {
      this.close();
    }
  }
}

class PromisingInterface extends Interface {
  question(query) {
    return new Promise((resolve) => super.question(query, resolve));
  }
}

// With no terminal, each character is a key of its own.
function emitKeypressEvents(stream) {
  const NAMES = { "\r": "return", "\n": "enter", "\t": "tab", " ": "space", "\x7f": "backspace", "\x1b": "escape" };
  const decoder = new StringDecoder();
  function onData(chunk) {
    for (const sequence of decoder.write(chunk)) {
      const name = NAMES[sequence] ?? (/[a-z0-9]/i.test(sequence) ? sequence.toLowerCase() : undefined);
      stream.emit("keypress", sequence, { sequence, name, ctrl: false, meta: false, shift: /[A-Z]/.test(sequence) });
    }
  }
  if (stream.listenerCount("keypress")) return void stream.on("data", onData);
  stream.on("newListener", function start(name) {
    if (name === "keypress") stream.removeListener("newListener", start).on("data", onData);
  });
}

const withFactory = (Type) => ({ Interface: Type, createInterface: (options, output) => new Type(options, output) });

module.exports = {
  ...withFactory(Interface),
  promises: withFactory(PromisingInterface),
  emitKeypressEvents,
  clearLine: (stream, direction) => stream.write(`\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`),
  clearScreenDown: (stream) => stream.write("\x1b[0J"),
  moveCursor: (stream, x, y) =>
    stream.write(
      (x ? `\x1b[${Math.abs(x)}${x < 0 ? "D" : "C"}` : "") + (y ? `\x1b[${Math.abs(y)}${y < 0 ? "A" : "B"}` : ""),
    ),
  cursorTo: (stream, x, y) => stream.write(y === undefined ? `\x1b[${x + 1}G` : `\x1b[${y + 1};${x + 1}H`),
};
