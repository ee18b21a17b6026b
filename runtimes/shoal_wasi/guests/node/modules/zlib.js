// gzip and deflate. There is no Brotli, and programs that look for `createBrotliDecompress` go without it.
const { Buffer } = require("buffer");
const { Transform, finished } = require("stream");
const { extend, hide } = require("internal/define");
const { Deflater, Inflater, crc32 } = require("internal/deflate");
const { bytesOf } = require("internal/encodings");
const { coded, refusals } = require("internal/errors");
const { timers } = require("internal/loop");

const numbered = (names, first = 0, step = 1) =>
  names.split(" ").map((name, index) => [`Z_${name}`, first + index * step]);
const constants = Object.fromEntries([
  ...numbered("NO_FLUSH PARTIAL_FLUSH SYNC_FLUSH FULL_FLUSH FINISH BLOCK"),
  ...numbered("OK STREAM_END NEED_DICT"),
  ...numbered("ERRNO STREAM_ERROR DATA_ERROR MEM_ERROR BUF_ERROR VERSION_ERROR", -1, -1),
  ...numbered("DEFAULT_COMPRESSION NO_COMPRESSION BEST_SPEED", -1),
  ...numbered("DEFAULT_STRATEGY FILTERED HUFFMAN_ONLY RLE FIXED"),
  ...Object.entries({ Z_BEST_COMPRESSION: 9, Z_MIN_CHUNK: 64, Z_DEFAULT_CHUNK: 1 << 14, Z_DEFAULT_WINDOWBITS: 15 }),
]);
// For each format, how its window's bits are told to zlib.
const FORMATS = {
  Deflate: [Deflater, (bits) => bits],
  DeflateRaw: [Deflater, (bits) => -Math.max(bits, 9)],
  Gzip: [Deflater, (bits) => 16 + bits],
  Inflate: [Inflater, (bits) => bits],
  InflateRaw: [Inflater, (bits) => -bits],
  Gunzip: [Inflater, (bits) => 16 + bits],
  Unzip: [Inflater, (bits) => 32 + bits],
};
const FLUSH = Symbol("flush");

function gather(pieces, most = Infinity) {
  const all = [];
  let size = 0;
  for (const piece of pieces) {
    if ((size += piece.length) > most)
      throw coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${most} bytes`);
    all.push(piece);
  }
  return Buffer.concat(all);
}

// What packages use of Node's own binding: it fills part of a buffer, and tells how much input and room are left.
function handleOf(open) {
  let [codec, pieces, piece] = [open(), null, null];
  function writeSync(flush, input, start, size, output, offset, room) {
    pieces ??= codec.run(input.subarray(start, start + size), flush);
    while (room && (piece = piece?.length ? piece : pieces.next().value)) {
      const count = piece.copy(output, offset, 0, room);
      [piece, offset, room] = [piece.subarray(count), offset + count, room - count];
    }
    if (room) pieces = null;
    return [0, room];
  }
  return {
    writeSync,
    codec: () => codec,
    close: () => codec.close(),
    reset: () => void (codec.close(), (codec = open())),
  };
}

function Zlib(open, options) {
  const {
    flush = constants.Z_NO_FLUSH,
    finishFlush = constants.Z_FINISH,
    chunkSize = constants.Z_DEFAULT_CHUNK,
  } = options;
  Transform.call(this, { highWaterMark: options.highWaterMark });
  Object.assign(this, {
    bytesWritten: 0,
    _handle: handleOf(open),
    _defaultFlushFlag: flush,
    _finishFlushFlag: finishFlush,
  });
  Object.assign(this, { _chunkSize: chunkSize, _outBuffer: Buffer.alloc(chunkSize), _outOffset: 0, _pour: null });
}

// Pushes output for as long as it is wanted, so that a small input cannot fill the memory.
function pour(stream, pieces, done) {
  stream._pour = null;
  for (;;) {
    let step;
    try {
      step = stream.destroyed ? { done: true } : pieces.next();
    } catch (error) {
      return done(error);
    }
    if (step.done) return timers.setImmediate(done);
    if (!stream.push(step.value)) return void (stream._pour = () => pour(stream, pieces, done));
  }
}

extend(Zlib, Transform, {
  _transform(chunk, encoding, done) {
    const codec = this._handle.codec();
    const unused = codec.unused ?? 0;
    pour(this, codec.run(chunk, chunk[FLUSH] ?? this._defaultFlushFlag), (error) => {
      this.bytesWritten += chunk.length - ((codec.unused ?? 0) - unused);
      done(error);
    });
  },
  _flush(done) {
    pour(this, this._handle.codec().run(Buffer.alloc(0), this._finishFlushFlag), done);
  },
  _read() {
    if (this._pour) this._pour();
    else Transform.prototype._read.call(this);
  },
  _destroy(error, done) {
    this._handle?.close();
    done(error);
  },
  _processChunk(chunk, flush) {
    return gather(this._handle.codec().run(chunk, flush));
  },
  flush(kind, callback) {
    if (typeof kind !== "number") return this.flush(constants.Z_FULL_FLUSH, kind ?? callback);
    if (this.writableEnded) return callback && void finished(this, () => callback());
    return void this.write(hide(Buffer.alloc(0), FLUSH, kind), callback);
  },
  reset() {
    this._handle.reset();
  },
  close(callback) {
    if (callback) finished(this, () => callback());
    this.destroy();
  },
});

const zlib = {
  ...constants,
  constants,
  crc32,
  ...refusals("zlib", "brotliCompress brotliCompressSync brotliDecompress brotliDecompressSync"),
};

for (const [name, [Codec, toBits]] of Object.entries(FORMATS)) {
  const open = (options) => new Codec(toBits(options.windowBits || 15), options);
  function Type(options) {
    if (!(this instanceof Type)) return new Type(options);
    Zlib.call(this, () => open(options ?? {}), options ?? {});
  }
  function atOnce(data, options) {
    const codec = open(options ?? {});
    try {
      return gather(codec.run(bytesOf(data), options?.finishFlush ?? constants.Z_FINISH), options?.maxOutputLength);
    } finally {
      codec.close();
    }
  }
  function withCallback(...args) {
    const callback = args.pop();
    try {
      timers.setImmediate(callback, null, atOnce(...args));
    } catch (error) {
      timers.setImmediate(callback, error);
    }
  }
  const verb = name[0].toLowerCase() + name.slice(1);
  Object.assign(zlib, {
    [verb]: withCallback,
    [`${verb}Sync`]: atOnce,
    [`create${name}`]: (options) => new Type(options),
  });
  zlib[name] = extend(Object.defineProperty(Type, "name", { value: name }), Zlib);
}

module.exports = zlib;
