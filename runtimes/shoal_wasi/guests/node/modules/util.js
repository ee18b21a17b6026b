// `util`.
const types = require("util/types");
const { defineLazily, from, hide } = require("internal/define");
const { deepEqual } = require("internal/equality");
const { SYSTEM_ERRORS, coded, refusals, requireType, wrongType } = require("internal/errors");
const { format, formatWithOptions, inspect } = require("internal/inspect");
const { withoutColour } = require("internal/layout");
const { TextDecoder, TextEncoder } = require("internal/text_codecs");

function promisify(original) {
  if (requireType("original", "function", original)[promisify.custom]) return original[promisify.custom];
  function promised(...args) {
    return new Promise((resolve, reject) =>
      original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value))),
    );
  }
  const { name, length } = Object.getOwnPropertyDescriptors(original);
  return Object.defineProperties(hide(promised, promisify.custom, promised), {
    ...(name && { name }),
    ...(length && { length }),
  });
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

function callbackify(original) {
  return function (...args) {
    const callback = args.pop();
    original.apply(this, args).then(
      (value) => process.nextTick(callback, null, value),
      (error) => process.nextTick(callback, error),
    );
  };
}

function inherits(child, parent) {
  if (parent?.prototype === undefined) throw wrongType("superCtor.prototype", "of type object", parent?.prototype);
  hide(child, "super_", parent);
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function deprecate(original, message, code) {
  let warned = false;
  function deprecated(...args) {
    if (!warned) process.emitWarning(message, "DeprecationWarning", code);
    warned = true;
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

function debuglog(section) {
  const enabled = () => process.env.NODE_DEBUG?.toLowerCase().split(",").includes(section.toLowerCase()) ?? false;
  const log = (...values) =>
    void (enabled() && console.error(`${section.toUpperCase()} ${process.pid}: ${format(...values)}`));
  return Object.defineProperty(log, "enabled", { get: enabled });
}

function parseEnv(text) {
  const assignments = /^\s*(?:export\s+)?([\w.-]+)\s*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;
  const valueOf = (double, single, backquoted, bare) =>
    double?.replaceAll("\\n", "\n") ?? single ?? backquoted ?? bare.trim();
  return Object.fromEntries(Array.from(text.matchAll(assignments), ([, name, ...forms]) => [name, valueOf(...forms)]));
}

const COLOURS = "black red green yellow blue magenta cyan white".split(" ");
const STYLES = {
  __proto__: null,
  ...{ reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], inverse: [7, 27] },
  ...{ hidden: [8, 28], strikethrough: [9, 29], overlined: [53, 55], gray: [90, 39], grey: [90, 39] },
};
for (const [index, colour] of COLOURS.entries()) {
  STYLES[colour] = [30 + index, 39];
  STYLES[`${colour}Bright`] = [90 + index, 39];
  const background = `bg${colour[0].toUpperCase()}${colour.slice(1)}`;
  STYLES[background] = [40 + index, 49];
  STYLES[`${background}Bright`] = [100 + index, 49];
}

inspect.colors = STYLES;
inspect.styles = {
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: "red",
  module: "underline",
};

function styleText(styles, text, { validateStream = true } = {}) {
  const coloured = !validateStream || (process.env.FORCE_COLOR ?? "0") !== "0"; // No stream here is a terminal.
  return [styles].flat().reduceRight(
    (inner, style) => {
      if (!STYLES[style]) throw coded(TypeError, "ERR_INVALID_ARG_VALUE", `The style ${inspect(style)} is unknown`);
      return coloured ? `\x1b[${STYLES[style][0]}m${inner}\x1b[${STYLES[style][1]}m` : inner;
    },
    requireType("text", "string", text),
  );
}

const ofType = (type) => (value) => typeof value === type;
// Node has deprecated these, and old packages still call them.
const OLD_TESTS = {
  isArray: Array.isArray,
  isBoolean: ofType("boolean"),
  isBuffer: (value) => Buffer.isBuffer(value),
  isDate: types.isDate,
  isError: (value) => types.isNativeError(value) || value instanceof Error,
  isFunction: ofType("function"),
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value === null || value === undefined,
  isNumber: ofType("number"),
  isObject: (value) => value !== null && typeof value === "object",
  isPrimitive: (value) => Object(value) !== value,
  isRegExp: types.isRegExp,
  isString: ofType("string"),
  isSymbol: ofType("symbol"),
  isUndefined: ofType("undefined"),
};

module.exports = {
  format,
  inspect,
  promisify,
  callbackify,
  inherits,
  deprecate,
  debuglog,
  debug: debuglog,
  formatWithOptions,
  parseEnv,
  styleText,
  types,
  TextDecoder,
  TextEncoder,
  ...OLD_TESTS,
  ...refusals("util", "MIMEType MIMEParams"),
  _extend: (target, source) => (Object(source) === source ? Object.assign(target, source) : target),
  toUSVString: (text) => String(text).toWellFormed(),
  getSystemErrorName: (number) => SYSTEM_ERRORS[-number]?.[0] ?? `Unknown system error ${number}`,
  getSystemErrorMap: () => new Map(Object.entries(SYSTEM_ERRORS).map(([number, entry]) => [-number, entry])),
  aborted: (signal) =>
    new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", resolve))),
  isDeepStrictEqual: (a, b) => deepEqual(a, b, true),
  stripVTControlCharacters: withoutColour,
};
defineLazily(module.exports, from("internal/arguments", "parseArgs"));
