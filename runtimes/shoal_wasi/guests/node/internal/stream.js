// What readable and writable streams share: how they end.
const EventEmitter = require("events");
const { nextTick } = require("internal/loop");

class Stream extends EventEmitter {
  destroyed = false;

  constructor(options = {}) {
    super();
    if (options.destroy) this._destroy = options.destroy;
  }

  destroy(reason) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._destroy(reason ?? null, (error) =>
      nextTick(() => {
        if (error) this.emit("error", (this.errored = error));
        this.emit("close");
      }),
    );
    return this;
  }

  _destroy(error, done) {
    done(error);
  }
}

function closeIfDone(stream) {
  if ((!stream._readableState || stream.readableEnded) && (!stream._writableState || stream.writableFinished))
    stream.destroy();
}

module.exports = { Stream, closeIfDone };
