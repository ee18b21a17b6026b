// Node's streams as web streams, and the other way round.
const { Duplex, Readable, Writable, finished } = require("stream");
const { ReadableStream, WritableStream } = require("stream/web");

const settle = (promise, done) => promise.then(() => done(), done);

function reading(source) {
  const reader = source.getReader();
  return {
    read() {
      reader.read().then(
        ({ done, value }) => this.push(done ? null : value),
        (error) => this.destroy(error),
      );
    },
    destroy: (error, done) => settle(reader.cancel(error), () => done(error)),
  };
}

function writing(target) {
  const writer = target.getWriter();
  return {
    write: (chunk, encoding, done) => settle(writer.write(chunk), done),
    final: (done) => settle(writer.close(), done),
    destroy: (error, done) => settle(writer.abort(error), () => done(error)),
  };
}

function readableToWeb(stream) {
  const chunks = stream[Symbol.asyncIterator]();
  stream.on("error", () => {}); // The reader gets it.
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.isBuffer(value) ? new Uint8Array(value) : value);
    },
    cancel: (reason) => void stream.destroy(reason),
  });
}

function writableToWeb(stream) {
  const awaiting = (start) => new Promise((resolve, reject) => start((error) => (error ? reject(error) : resolve())));
  return new WritableStream({
    start: (controller) => void finished(stream, { readable: false }, (error) => error && controller.error(error)),
    write: (chunk) => awaiting((done) => stream.write(chunk, done)),
    close: () => awaiting((done) => stream.end(done)),
    abort: (reason) => void stream.destroy(reason),
  });
}

module.exports = {
  readableFromWeb: (source, options) => new Readable({ ...options, ...reading(source) }),
  writableFromWeb: (target, options) => new Writable({ ...options, ...writing(target) }),
  duplexFromWeb: (pair, options) => new Duplex({ ...options, ...reading(pair.readable), ...writing(pair.writable) }),
  readableToWeb,
  writableToWeb,
  duplexToWeb: (stream) => ({ readable: readableToWeb(stream), writable: writableToWeb(stream) }),
};
