// gzip, by way of the sandbox's own command.
const { Buffer } = require("buffer");
const { spawnSync } = require("child_process");
const { Transform } = require("stream");
const { coded } = require("internal/errors");
const { timers } = require("internal/loop");

function gzip(flags, input) {
  const { error, status, stdout, stderr } = spawnSync("/usr/bin/gzip", flags, { input });
  if (error || status) throw error ?? coded(Error, "Z_DATA_ERROR", String(stderr).trim());
  return stdout;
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

const gzipSync = (data, { level } = {}) => gzip(level > 0 ? ["-cn", `-${level}`] : ["-cn"], data);
const gunzipSync = (data) => gzip(["-dc"], data);
const withCallback =
  (work) =>
  (...args) =>
    settle(() => work(...args.slice(0, -1)), args.at(-1));

module.exports = {
  gzipSync,
  gunzipSync,
  gzip: withCallback(gzipSync),
  gunzip: withCallback(gunzipSync),
  createGzip: (options) => asStream(gzipSync, options),
  createGunzip: () => asStream(gunzipSync),
};
