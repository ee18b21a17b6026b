// No descriptor is a terminal.
const { ReadStream: PipeReader, WriteStream: PipeWriter } = require("internal/descriptors");
const { coded } = require("internal/errors");

const notATerminal = () =>
  coded(Error, "ERR_TTY_INIT_FAILED", "TTY initialization failed: uv_tty_init returned EINVAL (invalid argument)");

class ReadStream extends PipeReader {
  constructor() {
    throw notATerminal();
  }
}

// Packages call these two on the prototype, to learn whether colour was asked for.
class WriteStream extends PipeWriter {
  constructor() {
    throw notATerminal();
  }

  getColorDepth(env = process.env) {
    return { "": 4, true: 4, 1: 4, 2: 8, 3: 24 }[env.FORCE_COLOR] ?? 1;
  }

  hasColors(count = 16, env = undefined) {
    if (typeof count === "object") return this.hasColors(16, count);
    return count <= 2 ** WriteStream.prototype.getColorDepth(env);
  }
}

module.exports = { isatty: () => false, ReadStream, WriteStream };
