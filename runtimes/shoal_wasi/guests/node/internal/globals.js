// What every script can use without a `require`.
const { defineLazily, from, hide } = require("internal/define");
const loop = require("internal/loop");

const WEB_STREAMS = `ReadableStream ReadableStreamDefaultReader ReadableStreamDefaultController WritableStream
  WritableStreamDefaultWriter WritableStreamDefaultController TransformStream TransformStreamDefaultController
  ByteLengthQueuingStrategy CountQueuingStrategy TextEncoderStream TextDecoderStream CompressionStream DecompressionStream`;

require("internal/realms").prepareRealm(globalThis);

const { URL, URLSearchParams } = require("url");
const values = { Buffer: require("buffer").Buffer, URL, URLSearchParams };
for (const group of [values, require("internal/text_codecs"), require("internal/event_target")])
  for (const [name, value] of Object.entries(group)) hide(globalThis, name, value);
hide(globalThis, "process", require("process"));
hide(globalThis, "console", require("console"));
hide(globalThis, Symbol.toStringTag, "global");

delete globalThis.performance;
Object.assign(globalThis, { global: globalThis, performance: require("perf_hooks").performance }, loop.timers);
globalThis.queueMicrotask = loop.queueMicrotask;
defineLazily(globalThis, {
  crypto: () => require("crypto").webcrypto,
  ...from("internal/cloning", "structuredClone"),
  ...from("internal/http/fetch", "fetch"),
});
defineLazily(
  globalThis,
  {
    ...from("internal/blob", "Blob File"),
    ...from("internal/ports", "MessageChannel MessagePort MessageEvent BroadcastChannel"),
    ...from("internal/http/headers", "Headers"),
    ...from("internal/http/form_data", "FormData"),
    ...from("internal/http/messages", "Request Response"),
    ...from("perf_hooks", "PerformanceObserver PerformanceEntry PerformanceMark PerformanceMeasure"),
    ...from("stream/web", WEB_STREAMS),
  },
  false,
);
