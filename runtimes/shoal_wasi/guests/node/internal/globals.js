// What every script can use without a `require`.
Error.prepareStackTrace = require("internal/errors").formatStack;
Math.random = native.randomNumber;

function define(values) {
  for (const [name, value] of Object.entries(values))
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

const { URL, URLSearchParams } = require("url");
define({ global: globalThis, Buffer: require("buffer").Buffer, URL, URLSearchParams, Intl: require("internal/intl") });
define(require("internal/loop").timers);
define(require("internal/web"));
define({ process: require("process"), console: require("console") });
define({ performance: require("perf_hooks").performance, crypto: require("crypto") });
