// Compression, by way of the sandbox's own gzip and Python.
const { Buffer } = require("buffer");
const { spawnSync } = require("child_process");
const { Transform } = require("stream");
const { coded } = require("internal/errors");
const { timers } = require("internal/loop");

const [ZLIB, RAW, ZLIB_OR_GZIP] = [15, -15, 47];

function filter(program, args, input) {
  const { error, status, stdout, stderr } = spawnSync(`/usr/bin/${program}`, args, { input, env: {} });
  if (error || status) throw error ?? coded(Error, "Z_DATA_ERROR", String(stderr).trim().split(": ").at(-1));
  return stdout;
}

function python(method, input, ...numbers) {
  const code = `import sys, zlib
sys.stdout.buffer.write(zlib.${method}(sys.stdin.buffer.read(), *map(int, sys.argv[1:])))`;
  return filter("python3", ["-P", "-c", code, ...numbers.map(String)], input);
}

function settle(work, callback) {
  try {
    timers.setImmediate(callback, null, work());
  } catch (error) {
    timers.setImmediate(callback, error);
  }
}

function asStream(work, options) {
  const chunks = [];
  return new Transform({
    transform: (chunk, encoding, done) => done(null, void chunks.push(chunk)),
    flush: (done) => settle(() => work(Buffer.concat(chunks), options), done),
  });
}

const CODECS = {
  gzip: (data, { level } = {}) => filter("gzip", level > 0 ? ["-cn", `-${level}`] : ["-cn"], data),
  gunzip: (data) => filter("gzip", ["-dc"], data),
  deflate: (data, { level = -1 } = {}) => python("compress", data, level, ZLIB),
  deflateRaw: (data, { level = -1 } = {}) => python("compress", data, level, RAW),
  inflate: (data) => python("decompress", data, ZLIB),
  inflateRaw: (data) => python("decompress", data, RAW),
  unzip: (data) => python("decompress", data, ZLIB_OR_GZIP),
};

module.exports = { constants: { Z_DEFAULT_COMPRESSION: -1, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9 } };
for (const [name, work] of Object.entries(CODECS)) {
  module.exports[`${name}Sync`] = work;
  module.exports[name] = (...args) => settle(() => work(...args.slice(0, -1)), args.at(-1));
  module.exports[`create${name[0].toUpperCase()}${name.slice(1)}`] = (options) => asStream(work, options);
}
