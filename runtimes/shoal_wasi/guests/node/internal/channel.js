// Messages between two node processes, as lines of JSON over a pair of pipes.
const { StringDecoder } = require("string_decoder");
const { readChunk, stopBlocking } = require("internal/descriptors");
const { bytesOf } = require("internal/encodings");
const { errno } = require("internal/errors");
const loop = require("internal/loop");

class Channel {
  #decoder = new StringDecoder();
  #partial = [];
  #unsent = [];
  #isClosing = false;
  isOpen = true;

  // `onMessage` and `onEnd` are called from the event loop.
  constructor(input, output, onMessage, onEnd) {
    Object.assign(this, { input, output, onMessage, onEnd });
    stopBlocking(output);
    this.#listen();
  }

  // The child's side. Its parent names the descriptors in a variable, which the child's own children must not see.
  static inherited(variable, onMessage, onEnd) {
    const [input, output] = process.env[variable].split(":").map(Number);
    delete process.env[variable];
    const channel = new Channel(input, output, onMessage, onEnd);
    process._beforeEnding.push(() => channel.flush());
    return channel;
  }

  #listen() {
    loop.watch(this.input, loop.POLL_IN, () => {
      this.#listen();
      this.receive();
    });
  }

  // Waits for one chunk.
  receive() {
    const chunk = readChunk(this.input);
    if (!chunk) return this.#ended();
    const [first, ...others] = this.#decoder.write(chunk).split("\n");
    this.#partial.push(first);
    if (!others.length) return undefined;
    const lines = [this.#partial.join(""), ...others];
    this.#partial = [lines.pop()];
    for (const line of lines) this.onMessage(JSON.parse(line));
    return undefined;
  }

  // Takes all that has arrived, without waiting.
  drain() {
    while (this.isOpen && loop.poll([[this.input, loop.POLL_IN]], 0).length) this.receive();
  }

  send(message) {
    if (!this.isOpen || this.#isClosing) return;
    if (this.#unsent.push(bytesOf(`${JSON.stringify(message)}\n`)) === 1) this.#write();
  }

  #write() {
    while (this.#unsent.length) {
      const size = native.write(this.output, this.#unsent[0]);
      if (size === errno.EAGAIN || size === errno.EINTR)
        return loop.watch(this.output, loop.POLL_OUT, () => this.#write());
      if (size < 0) this.#unsent = [];
      else if (size < this.#unsent[0].length) this.#unsent[0] = this.#unsent[0].subarray(size);
      else this.#unsent.shift();
    }
    return this.#isClosing && this.#ended();
  }

  // Sends what is left, waiting as long as it takes.
  flush() {
    while (this.isOpen && this.#unsent.length) {
      loop.poll([[this.output, loop.POLL_OUT]], -1);
      this.#write();
    }
  }

  setReferenced(isReferenced) {
    if (this.isOpen) loop.setReferenced(this.input, isReferenced);
  }

  close() {
    this.#isClosing = true;
    if (!this.#unsent.length) this.#ended();
  }

  #ended() {
    if (!this.isOpen) return;
    this.isOpen = false;
    loop.close(this.input);
    loop.close(this.output);
    loop.nextTick(this.onEnd);
  }
}

module.exports = { Channel };
