// util.inspect: describes a value as Node does. internal/layout.js arranges the entries on lines.
const { arrange } = require("internal/layout");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const DEFAULTS = {
  depth: 2,
  breakLength: 80,
  compact: 3,
  maxArrayLength: 100,
  maxStringLength: 10000,
  sorted: false,
  showHidden: false,
  customInspect: true,
  colors: false,
};
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\", "'": "\\'" };
const COLOURS = { number: 33, bigint: 33, boolean: 33, string: 32, symbol: 32, undefined: 90 };
const BOXES = ["Number", "String", "Boolean", "Symbol", "BigInt"];
const isError = (value) => native.kindOf(value) === "Error" || value instanceof Error;
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function quote(text) {
  const mark = ["'", '"', "`"].find((candidate) => !text.includes(candidate)) ?? "'";
  const escaped = text.replace(/[\x00-\x1f\x7f-\x9f\\']|\p{Surrogate}/gu, (character) => {
    if (character === "'" && mark !== "'") return character;
    const hex = character.charCodeAt(0).toString(16).toUpperCase();
    return ESCAPES[character] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`);
  });
  return mark + escaped + mark;
}

function describePrimitive(state, value) {
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "string") return String(value);
  const extra = value.length - (state.maxStringLength ?? Infinity);
  const shown = extra > 0 ? value.slice(0, -extra) : value;
  const splits = state.compact !== true && shown.length > 16 && shown.length > state.breakLength - state.indent - 4;
  const lines = splits ? shown.split(/(?<=\n)/) : [shown];
  return (
    lines.map(quote).join(` +\n${" ".repeat(state.indent + 2)}`) +
    (extra > 0 ? `... ${plural(extra, "more character")}` : "")
  );
}

function describe(state, value, level) {
  if (Object(value) !== value) {
    const text = describePrimitive(state, value);
    if (!state.colors) return text;
    return value === null ? `\x1b[1m${text}\x1b[22m` : `\x1b[${COLOURS[typeof value]}m${text}\x1b[39m`;
  }
  const target = native.proxyTarget(value) ?? value;
  const custom = state.customInspect && target[CUSTOM];
  if (typeof custom === "function" && target.constructor?.prototype !== target) {
    const depth = state.depth - level;
    const result = custom.call(value, depth, { ...state.options, depth, stylize: (text) => text }, inspect);
    if (typeof result === "string") return result.replaceAll("\n", `\n${" ".repeat(state.indent)}`);
    if (result !== value) return describe(state, result, level);
  }
  if (state.ancestors.includes(target)) {
    if (!state.cycles.has(target)) state.cycles.set(target, state.cycles.size + 1);
    return `[Circular *${state.cycles.get(target)}]`;
  }
  return describeObject(state, target, level);
}

function nested(state, value, level) {
  state.indent += 2;
  const text = describe(state, value, level + 1);
  state.indent -= 2;
  return text;
}

function className(value) {
  for (let object = value; object; object = Object.getPrototypeOf(object)) {
    const type = Object.getOwnPropertyDescriptor(object, "constructor")?.value;
    if (typeof type === "function" && type.name && type.prototype && value instanceof type) return type.name;
  }
  return Object.getPrototypeOf(value) === null ? null : "Object";
}

function prefixOf(value, name, size = "") {
  const tag = value[Symbol.toStringTag];
  const shownTag = typeof tag === "string" && tag && tag !== name ? `[${tag}] ` : "";
  if (name === null && tag === "Module") return "[Module: null prototype] ";
  return name === null ? `[Object${size}: null prototype] ${shownTag}` : `${name}${size} ${shownTag}`;
}

function limited(state, items, total, describeItem) {
  const entries = [];
  for (const item of items) {
    if (entries.length >= (state.maxArrayLength ?? Infinity)) break;
    entries.push(describeItem(item));
  }
  return total > entries.length ? [...entries, `... ${plural(total - entries.length, "more item")}`] : entries;
}

function arrayEntries(state, array, level) {
  const entries = [];
  let index = 0;
  while (index < array.length && entries.length < (state.maxArrayLength ?? Infinity)) {
    if (Object.hasOwn(array, index)) {
      entries.push(propertyValue(state, array, index++, level));
      continue;
    }
    const next = Number(Object.keys(array).find((key) => key > index) ?? array.length);
    entries.push(`<${plural(next - index, "empty item")}>`);
    index = next;
  }
  return index < array.length ? [...entries, `... ${plural(array.length - index, "more item")}`] : entries;
}

function describeFunction(value, name) {
  if (/^class\b/.test(Function.prototype.toString.call(value))) {
    const parent = Object.getPrototypeOf(value)?.name;
    return `[class ${value.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
  }
  return `[${name ?? "Function"}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
}

function describeError(state, error, name) {
  let text = typeof error.stack === "string" && error.stack ? error.stack : Error.prototype.toString.call(error);
  if (name?.endsWith("Error") && !text.split("\n")[0].includes(name)) text = text.replace(/^\w*Error/, name);
  if (!text.includes("\n    at ")) text = `[${text}]`;
  return text.replaceAll("\n", `\n${" ".repeat(state.indent)}`);
}

function promiseEntry(state, promise, level) {
  const [status, result] = native.inspectPromise(promise);
  return status === 0 ? "<pending>" : (status === 2 ? "<rejected> " : "") + nested(state, result, level);
}

// The engine cannot copy an iterator, so this uses it up and gives it a `next` that starts over.
function peek(iterator) {
  const items = [...iterator];
  const again = items.values();
  Object.defineProperty(iterator, "next", { value: () => again.next(), configurable: true });
  return items;
}

// How a kind of object is shown: as a `base` text, or between `open` and `close` with `entries` before its properties.
function shapeOf(state, value, name, level) {
  const kind = native.kindOf(value);
  const item = (inner) => nested(state, inner, level);
  const braces = (size, entries) => ({ open: `${prefixOf(value, name, size)}{`, entries });
  if (Array.isArray(value)) {
    const prefix = name === "Array" ? "" : prefixOf(value, name, `(${value.length})`);
    return { open: `${prefix}[`, close: "]", indexed: true, entries: () => arrayEntries(state, value, level) };
  }
  if (ArrayBuffer.isView(value) && "length" in value) {
    const entries = () => limited(state, value, value.length, item);
    return { open: `${prefixOf(value, name, `(${value.length})`)}[`, close: "]", indexed: true, entries };
  }
  if (kind === "Set") return braces(`(${value.size})`, () => limited(state, value, value.size, item));
  if (kind === "Map") {
    return braces(`(${value.size})`, () => limited(state, value, value.size, (pair) => pair.map(item).join(" => ")));
  }
  if (kind === "WeakSet" || kind === "WeakMap") return braces("", () => ["<items unknown>"]);
  if (kind === "Promise") return braces("", () => [promiseEntry(state, value, level)]);
  if (kind === "ArrayBuffer") {
    const hex = Array.from(new Uint8Array(value).subarray(0, 50), (byte) => byte.toString(16).padStart(2, "0"));
    return braces("", () => [`[Uint8Contents]: <${hex.join(" ")}>`, `byteLength: ${value.byteLength}`]);
  }
  if (/^(Map|Set) Iterator$/.test(value[Symbol.toStringTag])) {
    const items = peek(value);
    const arePairs = items.length && items.every((pair) => Array.isArray(pair) && pair.length === 2);
    const tag = value[Symbol.toStringTag].replace("Iterator", arePairs ? "Entries" : "Iterator");
    return { open: `[${tag}] {`, entries: () => limited(state, items, items.length, item) };
  }
  if (typeof value === "function") return { base: describeFunction(value, name) };
  if (kind === "RegExp") return { base: RegExp.prototype.toString.call(value) };
  if (kind === "Date") return { base: Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString() };
  if (isError(value)) return { base: describeError(state, value, name) };
  if (BOXES.includes(kind))
    return { base: `[${kind}: ${describePrimitive(state, value.valueOf())}]`, indexed: kind === "String" };
  if (Object.prototype.toString.call(value) === "[object Arguments]") {
    return { open: "[Arguments] {" };
  }
  return name === "Object" && !value[Symbol.toStringTag] ? { open: "{" } : braces("");
}

function keysOf(state, value, shape) {
  if (shape.indexed && value.length > 10000) return [];
  const visible = (key) => state.showHidden || Object.prototype.propertyIsEnumerable.call(value, key);
  const keys = Reflect.ownKeys(value).filter(visible);
  if (isError(value)) {
    const repeats = (key) => ["name", "message", "stack"].includes(key) && shape.base.includes(value[key]);
    const hidden = ["cause", "errors"].filter((key) => Object.hasOwn(value, key) && !keys.includes(key));
    return [...keys.filter((key) => !repeats(key)), ...hidden];
  }
  return shape.indexed ? keys.filter((key) => typeof key === "symbol" || !/^\d+$/.test(key)) : keys;
}

function propertyValue(state, object, key, level) {
  if (key === "stack") void object.stack; // It is an accessor until it has been read.
  const { value, get, set } = Object.getOwnPropertyDescriptor(object, key);
  if (get && state.getters) return `[Getter${set ? "/Setter" : ""}: ${nested(state, object[key], level)}]`;
  if (get || set) return `[${[get && "Getter", set && "Setter"].filter(Boolean).join("/")}]`;
  return nested(state, value, level);
}

function propertyName(object, key) {
  if (typeof key === "symbol" || !Object.prototype.propertyIsEnumerable.call(object, key)) return `[${String(key)}]`;
  return /^[a-zA-Z_]\w*$/.test(key) ? key : quote(key);
}

function describeObject(state, value, level) {
  const name = className(value);
  const shape = shapeOf(state, value, name, level);
  const { base = "", open = "{", close = "}" } = shape;
  const keys = keysOf(state, value, shape);
  const isEmpty = !keys.length && (!shape.entries || (value.length ?? value.size) === 0);
  if (isEmpty) return base || open + close;
  if (level > state.depth) return name === null ? prefixOf(value, name).trim() : `[${prefixOf(value, name).trim()}]`;

  state.ancestors.push(value);
  state.deepest = level;
  const entries = shape.entries?.() ?? [];
  const properties = keys.map((key) => `${propertyName(value, key)}: ${propertyValue(state, value, key, level)}`);
  state.ancestors.pop();
  if (state.sorted) properties.sort(state.sorted === true ? undefined : state.sorted);
  if (state.sorted && close === "}") entries.sort();

  const label = [state.cycles.has(value) && `<ref *${state.cycles.get(value)}>`, base].filter(Boolean).join(" ");
  const list = close === "]" ? value : null;
  return arrange(state, [...entries, ...properties], { label, open, close, list, levelsBelow: state.deepest - level });
}

function inspect(value, options, depth, colors) {
  const given =
    typeof options === "object"
      ? options
      : { showHidden: Boolean(options), ...(depth !== undefined && { depth }), colors };
  const chosen = { ...inspect.defaultOptions, ...given };
  const state = {
    ...chosen,
    options: chosen,
    depth: chosen.depth ?? Infinity,
    indent: 0,
    ancestors: [],
    cycles: new Map(),
  };
  return describe(state, value, 0);
}
inspect.custom = CUSTOM;
inspect.defaultOptions = DEFAULTS;

function formatString(value) {
  if (typeof value === "number" || typeof value === "bigint") return inspect(value);
  if (typeof value !== "object" || value === null) return String(value);
  const ownWording = typeof value.toString === "function" && !/\[native code]/.test(value.toString);
  return ownWording ? String(value) : inspect(value, { depth: 0 });
}

function formatJson(value) {
  try {
    return String(JSON.stringify(value));
  } catch (error) {
    if (/circular/.test(error.message)) return "[Circular]";
    throw error;
  }
}

const numeric = (convert) => (value) =>
  inspect(typeof value === "bigint" ? value : typeof value === "symbol" ? NaN : convert(value));
const SPECIFIERS = {
  s: formatString,
  d: numeric(Number),
  i: numeric(parseInt),
  f: numeric(parseFloat),
  j: formatJson,
  o: (value, options) => inspect(value, { ...options, showHidden: true, depth: 4 }),
  O: (value, options) => inspect(value, { ...options }),
  c: () => "",
};

function formatWithOptions(options, ...values) {
  if (values.length > 1 && typeof values[0] === "string" && values[0].includes("%")) {
    const filled = values.shift().replace(/%[%sdifjoOc]/g, (specifier) => {
      if (specifier === "%%") return "%";
      return values.length ? SPECIFIERS[specifier[1]](values.shift(), options) : specifier;
    });
    values.unshift(filled);
  }
  return values.map((value) => formatArgument(value, options)).join(" ");
}

const format = (...values) =>
  values.length === 1 ? formatArgument(values[0]) : formatWithOptions(undefined, ...values);

function formatArgument(value, options) {
  if (typeof value === "string") return value;
  return Object(value) === value || options ? inspect(value, options ?? {}) : describePrimitive(null, value);
}

module.exports = { inspect, format, formatWithOptions };
