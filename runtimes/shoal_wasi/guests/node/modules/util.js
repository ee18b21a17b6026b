// `util`.
const { deepEqual } = require("internal/equality");
const { coded, requireType } = require("internal/errors");
const { format, inspect } = require("internal/inspect");
const { withoutColour } = require("internal/layout");
const { TextDecoder, TextEncoder } = require("internal/web");

function promisify(original) {
  requireType("original", "function", original);
  return (
    original[promisify.custom] ??
    function (...args) {
      return new Promise((resolve, reject) =>
        original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value))),
      );
    }
  );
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
  child.super_ = parent;
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function deprecate(original, message) {
  let warned = false;
  return function (...args) {
    if (!warned) process.emitWarning(message, "DeprecationWarning");
    warned = true;
    return original.apply(this, args);
  };
}

function debuglog(section) {
  const enabled = () => process.env.NODE_DEBUG?.toLowerCase().split(",").includes(section.toLowerCase());
  return (...values) => enabled() && console.error(`${section.toUpperCase()} ${process.pid}: ${format(...values)}`);
}

// Splits the option at the front of `words` into its name and its attached value.
function takeOption(words, options) {
  const word = words.shift();
  if (word.startsWith("--")) {
    const [, name, value] = /^--([^=]*)(?:=(.*))?$/s.exec(word);
    return { name, shown: `--${name}`, value };
  }
  const name = Object.keys(options).find((key) => options[key].short === word[1]) ?? word[1];
  const rest = word.slice(2) || undefined;
  if (rest && options[name]?.type !== "string") words.unshift(`-${rest}`);
  return { name, shown: word.slice(0, 2), value: options[name]?.type === "string" ? rest : undefined };
}

function parseArgs({ args, options = {}, strict = true, allowPositionals = !strict } = {}) {
  const words = [
    ...(args ?? process.argv.slice(process.execArgv.some((word) => /^(-e|-p|--eval|--print)/.test(word)) ? 1 : 2)),
  ];
  const refuse = (code, message) => {
    if (strict) throw coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);
  };
  const [values, positionals] = [Object.create(null), []];
  while (words.length) {
    if (words[0] === "--" || !/^-./.test(words[0])) {
      positionals.push(...(words[0] === "--" ? words.splice(0).slice(1) : [words.shift()]));
      continue;
    }
    let { name, shown, value } = takeOption(words, options);
    const { type, multiple } = options[name] ?? {};
    if (!type) refuse("UNKNOWN_OPTION", `Unknown option '${shown}'`);
    if (type === "boolean" && value !== undefined)
      refuse("INVALID_OPTION_VALUE", `Option '${shown}' does not take an argument`);
    if (type === "string")
      value ??= words.shift() ?? refuse("INVALID_OPTION_VALUE", `Option '${shown} <value>' argument missing`);
    values[name] = multiple ? [...(values[name] ?? []), value ?? true] : (value ?? true);
  }
  if (positionals.length && !allowPositionals) {
    refuse(
      "UNEXPECTED_POSITIONAL",
      `Unexpected argument '${positionals[0]}'. This command does not take positional arguments`,
    );
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return { values, positionals };
}

const COLOURS = "black red green yellow blue magenta cyan white".split(" ");
const STYLES = {
  __proto__: null,
  ...{ reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], inverse: [7, 27] },
  ...{ strikethrough: [9, 29], gray: [90, 39], grey: [90, 39] },
};
for (const [index, colour] of COLOURS.entries()) {
  STYLES[colour] = [30 + index, 39];
  STYLES[`${colour}Bright`] = [90 + index, 39];
  STYLES[`bg${colour[0].toUpperCase()}${colour.slice(1)}`] = [40 + index, 49];
}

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

const TAGGED =
  "Date RegExp Map Set WeakMap WeakSet Promise ArrayBuffer DataView Uint8Array AsyncFunction GeneratorFunction";
const types = {
  ...Object.fromEntries(
    TAGGED.split(" ").map((tag) => [
      `is${tag}`,
      (value) => Object.prototype.toString.call(value) === `[object ${tag}]`,
    ]),
  ),
  isNativeError: (value) => value instanceof Error,
  isTypedArray: (value) => ArrayBuffer.isView(value) && !(value instanceof DataView),
  isProxy: (value) => native.proxyTarget(value) !== undefined,
};

module.exports = {
  format,
  inspect,
  promisify,
  callbackify,
  inherits,
  deprecate,
  debuglog,
  parseArgs,
  styleText,
  types,
  TextDecoder,
  TextEncoder,
  isArray: Array.isArray,
  isDeepStrictEqual: (a, b) => deepEqual(a, b, true),
  stripVTControlCharacters: withoutColour,
};
