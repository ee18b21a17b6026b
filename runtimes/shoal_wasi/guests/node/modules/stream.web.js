// The web's streams: the two basic kinds, and those that join one of each.
const { invalidValue } = require("internal/errors");
const {
  ReadableStream,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
} = require("internal/streams/web_readable");
const writables = require("internal/streams/web_writable");
const { TextDecoder, TextEncoder } = require("internal/text_codecs");

const FORMATS = {
  __proto__: null,
  gzip: ["gzip", "gunzip"],
  deflate: ["deflate", "inflate"],
  "deflate-raw": ["deflateRaw", "inflateRaw"],
};

class TransformStreamDefaultController {
  #sides;

  constructor(sides) {
    this.#sides = sides;
  }

  get desiredSize() {
    return this.#sides.output.desiredSize;
  }

  enqueue(chunk) {
    this.#sides.output.enqueue(chunk);
  }

  error(reason) {
    this.#sides.output.error(reason);
    this.#sides.input.error(reason);
  }

  terminate() {
    this.#sides.output.close();
    this.#sides.input.error(new TypeError("Invalid state: TransformStream has been terminated"));
  }
}

class TransformStream {
  constructor(transformer = {}, writableStrategy = {}, readableStrategy = {}) {
    const sides = {};
    const controller = new TransformStreamDefaultController(sides);
    let wanted = Promise.withResolvers();
    const failing = (work) => work().catch((error) => (controller.error(error), Promise.reject(error)));

    async function transform(chunk) {
      await wanted.promise;
      if (transformer.transform) await transformer.transform(chunk, controller);
      else controller.enqueue(chunk);
    }
    async function flush() {
      await transformer.flush?.(controller);
      sides.output.close();
    }
    const source = {
      start(output) {
        // Nothing more is transformed until the reader has asked again.
        const enqueue = (chunk) => ((wanted = Promise.withResolvers()), output.enqueue(chunk));
        sides.output = { enqueue, close: () => output.close(), error: (why) => output.error(why) };
        Object.defineProperty(sides.output, "desiredSize", { get: () => output.desiredSize });
      },
      pull: () => wanted.resolve(),
      cancel: (reason) => (sides.input.error(reason), wanted.resolve()),
    };
    const sink = {
      start: (input) => ((sides.input = input), transformer.start?.(controller)),
      write: (chunk) => failing(() => transform(chunk)),
      close: () => failing(flush),
      abort: (reason) => sides.output.error(reason),
    };
    this.readable = new ReadableStream(source, { highWaterMark: 0, ...readableStrategy });
    this.writable = new writables.WritableStream(sink, writableStrategy);
  }
}

class TextEncoderStream extends TransformStream {
  encoding = "utf-8";

  constructor() {
    super({ transform: (text, controller) => controller.enqueue(new TextEncoder().encode(text)) });
  }
}

class TextDecoderStream extends TransformStream {
  constructor(label, options) {
    const decoder = new TextDecoder(label, options);
    const pass = (text, controller) => text && controller.enqueue(text);
    super({
      transform: (bytes, controller) => pass(decoder.decode(bytes, { stream: true }), controller),
      flush: (controller) => pass(decoder.decode(), controller),
    });
    this.encoding = decoder.encoding;
  }
}

function throughZlib(format, direction) {
  if (!FORMATS[format]) throw invalidValue("format", format);
  const chunks = [];
  const convert = require("zlib")[`${FORMATS[format][direction]}Sync`];
  return {
    transform: (chunk) => void chunks.push(Buffer.from(chunk)),
    flush: (controller) => controller.enqueue(new Uint8Array(convert(Buffer.concat(chunks)))),
  };
}

class CompressionStream extends TransformStream {
  constructor(format) {
    super(throughZlib(format, 0));
  }
}

class DecompressionStream extends TransformStream {
  constructor(format) {
    super(throughZlib(format, 1));
  }
}

class CountQueuingStrategy {
  size = () => 1;

  constructor({ highWaterMark }) {
    this.highWaterMark = highWaterMark;
  }
}

class ByteLengthQueuingStrategy extends CountQueuingStrategy {
  size = (chunk) => chunk.byteLength;
}

module.exports = {
  ReadableStream,
  ReadableStreamDefaultReader,
  ReadableStreamDefaultController,
  ...writables,
  TransformStream,
  TransformStreamDefaultController,
  TextEncoderStream,
  TextDecoderStream,
  CompressionStream,
  DecompressionStream,
  CountQueuingStrategy,
  ByteLengthQueuingStrategy,
};
