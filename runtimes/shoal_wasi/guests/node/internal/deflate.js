// One stream of deflate, gzip or zlib data, which the host's zlib works through a step at a time.
const { Buffer } = require("buffer");
const { bytesOf } = require("internal/encodings");
const { check } = require("internal/errors");

const STEP = 1 << 16;
const [NO_FLUSH, FINISH] = [0, 4];
const CODES = {
  2: "Z_NEED_DICT",
  "-2": "Z_STREAM_ERROR",
  "-3": "Z_DATA_ERROR",
  "-4": "Z_MEM_ERROR",
  "-5": "Z_BUF_ERROR",
};
const GZIP_MAGIC = 0x1f;
const NOTHING = new Uint8Array();
const [room, reply] = [new Uint8Array(STEP), new Uint8Array(1024)];
// A stream that is dropped before its end still holds memory on the host.
const abandoned = new FinalizationRegistry((number) => ask(["close", number]));

const zlibError = (errno, message) => Object.assign(new Error(message), { errno, code: CODES[errno] });

// Gives the host's answer, with `output`.
function ask(request, data = NOTHING) {
  const size = check(native.codec(JSON.stringify(request), data, room, reply), "zlib");
  const answer = JSON.parse(native.decodeUtf8(reply));
  if (!answer.error) return Object.assign(answer, { output: Buffer.from(room.buffer.slice(0, size)) });
  const [, errno = answer.error === "MemoryError" ? -4 : -2, message = answer.message] =
    /^Error (-?\d+) [^:]*(?:: (.*))?/.exec(answer.message) ?? [];
  throw zlibError(Number(errno), message || "out of memory");
}

function* steps(bytes) {
  for (let start = 0; start < bytes.length; start += STEP) yield bytes.subarray(start, start + STEP);
}

class Codec {
  #number = null;
  isFinished = false;

  constructor(request, dictionary = NOTHING) {
    Object.assign(this, { request, dictionary: bytesOf(dictionary) });
  }

  ask(operation, data, ...rest) {
    if (this.#number === null)
      abandoned.register(this, (this.#number = ask(this.request, this.dictionary).stream), this);
    return ask([operation, this.#number, ...rest], data);
  }

  close() {
    if (abandoned.unregister(this)) ask(["close", this.#number]);
    this.#number = null;
  }
}

// `run` yields the output for some input, and `flush` is one of zlib's modes.
class Deflater extends Codec {
  constructor(bits, { level = -1, memLevel = 8, strategy = 0, dictionary }) {
    super(["zlib_compressor", level, bits, memLevel, strategy], dictionary);
  }

  *#produce(...request) {
    for (let answer = this.ask(...request); ; answer = this.ask("drain")) {
      if (answer.output.length) yield answer.output;
      if (!answer.more) return;
    }
  }

  *run(bytes, flush) {
    if (this.isFinished) return;
    for (const step of steps(bytes)) yield* this.#produce("compress", step);
    if (flush !== NO_FLUSH) yield* this.#produce("flush", NOTHING, flush);
    if ((this.isFinished = flush === FINISH)) this.close();
  }
}

class Inflater extends Codec {
  unused = 0; // bytes that came after the end

  constructor(bits, { dictionary }) {
    super(["zlib_decompressor", bits], dictionary);
    this.takesMembers = bits > 15;
  }

  *run(bytes, flush) {
    for (let start = 0; start < bytes.length;) {
      // One gzip file may be several, end to end.
      if (this.isFinished && !(this.takesMembers && !this.unused && bytes[start] === GZIP_MAGIC))
        return void (this.unused += bytes.length - start);
      let answer = this.ask("decompress", bytes.subarray(start, (start = Math.min(start + STEP, bytes.length))));
      for (; ; answer = this.ask("decompress")) {
        if (answer.output.length) yield answer.output;
        if (answer.eof || answer.needs_input) break;
      }
      start -= answer.unused;
      if ((this.isFinished = answer.eof)) this.close();
    }
    if (flush === FINISH && !this.isFinished) throw zlibError(-5, "unexpected end of file");
  }
}

const crc32 = (data, start = 0) => steps(bytesOf(data)).reduce((sum, step) => ask(["crc32", sum], step).sum, start);

module.exports = { Deflater, Inflater, crc32 };
