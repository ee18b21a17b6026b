// What kind of object a value is, by the engine's own record, which holds across realms.
const { kindOf } = native;

const KINDS = {
  isArgumentsObject: "Arguments",
  isBigIntObject: "BigInt",
  isBooleanObject: "Boolean",
  isNumberObject: "Number",
  isStringObject: "String",
  isSymbolObject: "Symbol",
  isNativeError: "Error",
  isMapIterator: "Map Iterator",
  isSetIterator: "Set Iterator",
  isModuleNamespaceObject: "Module",
};
const NAMED_AS_THEY_ARE = `ArrayBuffer SharedArrayBuffer DataView Date Map Set WeakMap WeakSet Promise Proxy RegExp
  Int8Array Int16Array Int32Array Uint8Array Uint8ClampedArray Uint16Array Uint32Array Float32Array Float64Array
  BigInt64Array BigUint64Array`;
for (const kind of NAMED_AS_THEY_ARE.split(/\s+/)) KINDS[`is${kind}`] = kind;

const oneOf =
  (...kinds) =>
  (value) =>
    kinds.includes(kindOf(value));
const isTagged = (value, pattern) => typeof value === "function" && pattern.test(value[Symbol.toStringTag] ?? "");

module.exports = {
  ...Object.fromEntries(Object.entries(KINDS).map(([name, kind]) => [name, (value) => kindOf(value) === kind])),
  isAnyArrayBuffer: oneOf("ArrayBuffer", "SharedArrayBuffer"),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: (value) => isTagged(value, /^Async/),
  isBoxedPrimitive: oneOf("Number", "String", "Boolean", "Symbol", "BigInt"),
  isCryptoKey: (value) => value?.[Symbol.toStringTag] === "CryptoKey",
  isExternal: () => false,
  isGeneratorFunction: (value) => isTagged(value, /GeneratorFunction$/),
  isGeneratorObject: oneOf("Generator", "AsyncGenerator"),
  isKeyObject: (value) => value instanceof require("crypto").KeyObject,
  isTypedArray: (value) => ArrayBuffer.isView(value) && kindOf(value) !== "DataView",
};
