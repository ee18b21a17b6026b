// The structured clone algorithm: a value to a tree that JSON can hold, and back.
// In the tree an array is always [kind, ...], and objects are numbered in the order in which they are met.
const { Buffer } = require("buffer");
const { hide } = require("internal/define");

const ERRORS = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const BOXES = ["Number", "String", "Boolean", "BigInt"];

const refusal = (message) => new DOMException(message, "DataCloneError");

// `held` takes what travels beside the tree: ports, which `isPort` tells, and shared memory. Where `held` is
// null, nothing can. With `keepsBuffers`, a Buffer stays one, as it does in `v8.serialize`.
function encode(root, { held = null, isPort = () => false, keepsBuffers = false } = {}) {
  const numbers = new Map();
  const fields = (object) => Object.keys(object).flatMap((key) => [key, visit(object[key])]);

  function visitObject(value, kind) {
    if (isPort(value) || kind === "SharedArrayBuffer") {
      if (!held) throw refusal(`#<${value.constructor.name}> could not be cloned.`);
      return ["held", held.push(value) - 1];
    }
    if (kind === "Array") return [kind, value.length, fields(value)];
    if (kind === "Date") return [kind, visit(Date.prototype.getTime.call(value))];
    if (kind === "RegExp") return [kind, value.source, value.flags];
    if (kind === "Map" || kind === "Set") return [kind, (kind === "Map" ? [...value].flat() : [...value]).map(visit)];
    if (kind === "ArrayBuffer") return [kind, new Uint8Array(value).toBase64()];
    if (BOXES.includes(kind)) return ["box", visit(value.valueOf())];
    if (kind === "Error" || kind === "DOMException")
      return [
        "Error",
        String(value.name),
        String(value.message),
        visit(value.stack),
        Object.hasOwn(value, "cause") ? [visit(value.cause)] : [],
      ];
    if (keepsBuffers && Buffer.isBuffer(value)) return ["Buffer", value.toString("base64")];
    if (ArrayBuffer.isView(value))
      return ["view", kind, visit(value.buffer), value.byteOffset, value.length ?? value.byteLength];
    if (value[Symbol.toStringTag] === "Blob" && value instanceof Blob)
      return ["Blob", require("internal/blob").contentOf(value).toString("base64"), value.type];
    if (kind !== "Object" && kind !== "Arguments")
      throw refusal(`#<${kind === "Proxy" ? "Object" : kind}> could not be cloned.`);
    return ["Object", fields(value)];
  }

  function visit(value) {
    if (typeof value === "function" || typeof value === "symbol")
      throw refusal(`${String(value)} could not be cloned.`);
    if (value === undefined) return ["undefined"];
    if (typeof value === "bigint") return ["bigint", String(value)];
    if (typeof value === "number" && (!Number.isFinite(value) || Object.is(value, -0)))
      return ["number", value === 0 ? "-0" : String(value)];
    if (typeof value !== "object" || value === null) return value;
    if (numbers.has(value)) return ["same", numbers.get(value)];
    numbers.set(value, numbers.size);
    return visitObject(value, native.kindOf(value));
  }
  return visit(root);
}

function decode(tree, held = []) {
  const objects = [];
  const PRIMITIVES = { undefined: () => undefined, bigint: BigInt, number: Number, same: (number) => objects[number] };

  function fill(object, fields) {
    for (let index = 0; index < fields.length; index += 2) {
      const value = visit(fields[index + 1]);
      if (fields[index] !== "__proto__") object[fields[index]] = value;
      else Object.defineProperty(object, "__proto__", { value, writable: true, enumerable: true, configurable: true });
    }
    return object;
  }

  // A container must be known by its number before its contents are made, since they may hold it.
  const OBJECTS = {
    held: (note, index) => held[index],
    Object: (note, fields) => fill(note({}), fields),
    Array: (note, length, fields) => Object.assign(fill(note([]), fields), { length }),
    Date: (note, time) => new Date(visit(time)),
    RegExp: (note, source, flags) => new RegExp(source, flags),
    Set: (note, items) => items.reduce((set, item) => set.add(visit(item)), note(new Set())),
    Map(note, items) {
      const map = note(new Map());
      for (let index = 0; index < items.length; index += 2) map.set(visit(items[index]), visit(items[index + 1]));
      return map;
    },
    ArrayBuffer: (note, text) => Uint8Array.fromBase64(text).buffer,
    Buffer: (note, text) => Buffer.from(text, "base64"),
    Blob: (note, text, type) => new Blob([Uint8Array.fromBase64(text)], { type }),
    box: (note, value) => Object(visit(value)),
    view: (note, kind, buffer, offset, length) => new globalThis[kind](visit(buffer), offset, length),
    Error(note, name, message, stack, cause) {
      const error = hide(note(new (ERRORS[name] ?? Error)(message)), "stack", visit(stack));
      return cause.length ? hide(error, "cause", visit(cause[0])) : error;
    },
  };

  function visit(node) {
    if (!Array.isArray(node)) return node;
    const [kind, ...parts] = node;
    if (PRIMITIVES[kind]) return PRIMITIVES[kind](...parts);
    const number = objects.push(null) - 1;
    const note = (object) => (objects[number] = object);
    return note(OBJECTS[kind](note, ...parts));
  }
  return visit(tree);
}

// What is transferred is no longer the sender's.
function detach(transfers = []) {
  for (const item of transfers) if (native.kindOf(item) === "ArrayBuffer") item.transfer();
}

function structuredClone(value, options) {
  const held = [];
  const tree = encode(value, { held, isPort: (item) => options?.transfer?.includes(item) && item.postMessage });
  detach(options?.transfer);
  return decode(tree, held);
}

module.exports = { encode, decode, detach, refusal, structuredClone };
