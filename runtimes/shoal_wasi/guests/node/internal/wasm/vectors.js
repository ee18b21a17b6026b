// WebAssembly's SIMD instructions. A vector is an ArrayBuffer of 16 bytes, which is never changed.
const { helpers } = require("internal/wasm/operators");

const [I8, U8, I16, U16, I32, U32] = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array];
const [I64, U64, F32, F64] = [BigInt64Array, BigUint64Array, Float32Array, Float64Array];
const isBig = (Type) => Type === I64 || Type === U64;
const lanesOf = (Type) => 16 / Type.BYTES_PER_ELEMENT;
const as = (Type, value) => (isBig(Type) ? BigInt(value) : value);

function vector(Type, laneAt) {
  const lanes = new Type(lanesOf(Type));
  for (let index = 0; index < lanes.length; index++) lanes[index] = laneAt(index);
  return lanes.buffer;
}

// Each instruction is a function whose `length` is its number of operands.
const unary = (Type, change) => (a) => new Type(a).map((x) => change(x)).buffer;
const binary =
  (Type, combine, Result = Type) =>
  (a, b) => {
    const [x, y] = [new Type(a), new Type(b)];
    return vector(Result, (index) => combine(x[index], y[index]));
  };
const MASKS = { 1: I8, 2: I16, 4: I32, 8: I64 };
const TESTS = {
  "==": (x, y) => x === y,
  "!=": (x, y) => x !== y,
  "<": (x, y) => x < y,
  ">": (x, y) => x > y,
  "<=": (x, y) => x <= y,
  ">=": (x, y) => x >= y,
};
const compare = (Type, sign, Mask = MASKS[Type.BYTES_PER_ELEMENT]) =>
  binary(Type, (x, y) => as(Mask, -TESTS[sign](x, y)), Mask);
const comparisons = (Signed, Unsigned) =>
  Object.keys(TESTS).flatMap((sign, index) =>
    (index > 1 && Unsigned ? [Signed, Unsigned] : [Signed]).map((Type) => compare(Type, sign)),
  );

function clamp(Type, value) {
  const [bits, isSigned] = [8 * Type.BYTES_PER_ELEMENT, Type.name.startsWith("Int")];
  return Math.min(Math.max(value, isSigned ? -(2 ** (bits - 1)) : 0), 2 ** (bits - isSigned) - 1);
}

const both = (make, ...types) => types.map((Type) => make(Type));
const [add, subtract, multiply, negate] = [(x, y) => x + y, (x, y) => x - y, (x, y) => x * y, (x) => -x];
const magnitude = (x) => (x < 0 ? -x : x);
const saturating = (combine, ...types) => both((Type) => binary(Type, (x, y) => clamp(Type, combine(x, y))), ...types);
const extremes = (...types) => [Math.min, Math.max].flatMap((choose) => both((Type) => binary(Type, choose), ...types));
const average = (Type) => binary(Type, (x, y) => (x + y + 1) >> 1);
const allTrue = (Type) => (a) => Number(new Type(a).every(Boolean));
const bitmask = (Type) => (a) => new Type(a).reduce((mask, lane, index) => mask | ((lane < 0) << index), 0);
const summaries = (Type) => [allTrue(Type), bitmask(Type)];
const narrow = (From) => (To) => (a, b) => To.from([...new From(a), ...new From(b)], (lane) => clamp(To, lane)).buffer;
const convert =
  (From, To, first = 0, change = (x) => as(To, x)) =>
  (a) => {
    const lanes = new From(a);
    return vector(To, (index) => change(lanes[first + index] ?? 0));
  };
// Low and high halves, for the signed type and then for the unsigned one.
const halves = (make, To, ...types) => types.flatMap((From) => [0, lanesOf(To)].map((first) => make(From, To, first)));
const extendedProduct = (From, To, first) => (a, b) =>
  binary(To, multiply)(convert(From, To, first)(a), convert(From, To, first)(b));
const pairSum = (To) => (From) => (a) => vector(To, (index) => new From(a)[2 * index] + new From(a)[2 * index + 1]);

function shifts(Signed, Unsigned) {
  const shift = (Type, move) => (a, count) =>
    unary(Type, (x) => move(x, as(Type, count & (8 * Type.BYTES_PER_ELEMENT - 1))))(a);
  return [
    shift(Signed, (x, n) => x << n),
    shift(Signed, (x, n) => x >> n),
    shift(Unsigned, isBig(Unsigned) ? (x, n) => x >> n : (x, n) => x >>> n),
  ];
}

const roundings = (Type, ...changes) => changes.map((change) => unary(Type, change));
const floats = (Type) => [
  ...[unary(Type, Math.abs), unary(Type, negate), null, unary(Type, Math.sqrt)],
  ...[
    add,
    subtract,
    multiply,
    (x, y) => x / y,
    Math.min,
    Math.max,
    (x, y) => (y < x ? y : x),
    (x, y) => (x < y ? y : x),
  ].map((combine) => binary(Type, combine)),
];
const truncating = (From) => (To) => convert(From, To, 0, (x) => clamp(To, Math.trunc(x) || 0));
const bitwise = (combine) => binary(I32, combine);
const dot = (a, b) =>
  vector(I32, (index) =>
    [0, 1].reduce((sum, half) => sum + new I16(a)[2 * index + half] * new I16(b)[2 * index + half], 0),
  );

// Each row starts at the opcode that is its key.
const ROWS = {
  14: [
    (a, b) => new U8(b).map((index) => new U8(a)[index] ?? 0).buffer,
    ...both((Type) => (x) => new Type(lanesOf(Type)).fill(x).buffer, I8, I16, I32, I64, F32, F64),
  ],
  35: [
    ...comparisons(I8, U8),
    ...comparisons(I16, U16),
    ...comparisons(I32, U32),
    ...comparisons(F32),
    ...comparisons(F64),
  ],
  77: [unary(I32, (x) => ~x), ...[(x, y) => x & y, (x, y) => x & ~y, (x, y) => x | y, (x, y) => x ^ y].map(bitwise)],
  82: [
    (a, b, mask) => new I32(mask).map((bits, index) => (new I32(a)[index] & bits) | (new I32(b)[index] & ~bits)).buffer,
    (a) => Number(new I32(a).some(Boolean)),
  ],
  94: [
    convert(F64, F32),
    convert(F32, F64),
    unary(I8, magnitude),
    unary(I8, negate),
    unary(U8, helpers.countOnes),
    ...summaries(I8),
    ...both(narrow(I16), I8, U8),
  ],
  103: [
    ...roundings(F32, Math.ceil, Math.floor, Math.trunc, helpers.nearest),
    ...shifts(I8, U8),
    binary(I8, add),
    ...saturating(add, I8, U8),
  ],
  113: [
    binary(I8, subtract),
    ...saturating(subtract, I8, U8),
    ...roundings(F64, Math.ceil, Math.floor),
    ...extremes(I8, U8),
    unary(F64, Math.trunc),
    average(U8),
  ],
  124: [
    ...both(pairSum(I16), I8, U8),
    ...both(pairSum(I32), I16, U16),
    unary(I16, magnitude),
    unary(I16, negate),
    ...saturating((x, y) => (x * y + 0x4000) >> 15, I16),
  ],
  131: [
    ...summaries(I16),
    ...both(narrow(I32), I16, U16),
    ...halves(convert, I16, I8, U8),
    ...shifts(I16, U16),
    binary(I16, add),
    ...saturating(add, I16, U16),
  ],
  145: [
    binary(I16, subtract),
    ...saturating(subtract, I16, U16),
    unary(F64, helpers.nearest),
    binary(I16, multiply),
    ...extremes(I16, U16),
  ],
  155: [
    average(U16),
    ...halves(extendedProduct, I16, I8, U8),
    unary(I32, magnitude),
    unary(I32, negate),
    null,
    ...summaries(I32),
  ],
  167: [...halves(convert, I32, I16, U16), ...shifts(I32, U32), binary(I32, add), null, null, binary(I32, subtract)],
  181: [
    binary(I32, Math.imul),
    ...extremes(I32, U32),
    dot,
    null,
    ...halves(extendedProduct, I32, I16, U16),
    unary(I64, magnitude),
    unary(I64, negate),
    null,
    ...summaries(I64),
  ],
  199: [...halves(convert, I64, I32, U32), ...shifts(I64, U64), binary(I64, add), null, null, binary(I64, subtract)],
  213: [
    binary(I64, multiply),
    ...comparisons(I64),
    ...halves(extendedProduct, I64, I32, U32),
    ...floats(F32),
    ...floats(F64),
  ],
  248: [
    ...both(truncating(F32), I32, U32),
    convert(I32, F32),
    convert(U32, F32),
    ...both(truncating(F64), I32, U32),
    convert(I32, F64),
    convert(U32, F64),
  ],
};
const plain = [];
for (const [first, row] of Object.entries(ROWS))
  row.forEach((instruction, index) => (plain[Number(first) + index] = instruction));

// These take a lane's number first.
const extract = (Type) => (lane, a) => new Type(a)[lane];
const replace = (Type) => (lane, a, x) => new Type(a).with(lane, x).buffer;
const LANE_TYPES = [[I8, U8], [I16, U16], [I32], [I64], [F32], [F64]];
const ofLane = [...Array(21), ...LANE_TYPES.flatMap((types) => [...types.map(extract), replace(types[0])])];

function span(memory, address, size) {
  return address + size > memory.bytes.length
    ? helpers.trap("memory access out of bounds")
    : memory.bytes.subarray(address, address + size);
}

// These take the memory, a lane's number or `null`, and an address.
const load =
  (size, finish = (a) => a) =>
  (memory, lane, address) =>
    finish(span(memory, address, size).slice().buffer.transfer(16));
const repeat = (size) => load(size, (a) => vector(U8, (index) => new U8(a)[index % size]));
const store = (size) => (memory, lane, address, a) =>
  span(memory, address, size).set(new U8(a, (lane ?? 0) * size, size));
const loadLane = (size) => (memory, lane, address, a) => {
  const bytes = new U8(a).slice();
  bytes.set(span(memory, address, size), lane * size);
  return bytes.buffer;
};
const SIZES = [1, 2, 4, 8];
const WIDENINGS = [
  [I8, I16],
  [U8, I16],
  [I16, I32],
  [U16, I32],
  [I32, I64],
  [U32, I64],
];
const ofMemory = [load(16), ...WIDENINGS.map((types) => load(8, convert(...types))), ...SIZES.map(repeat), store(16)];
[...SIZES.map(loadLane), ...SIZES.map(store), load(4), load(8)].forEach(
  (instruction, index) => (ofMemory[84 + index] = instruction),
);

const constants = new Map();

module.exports = {
  plain,
  ofLane,
  ofMemory,
  constant: (hex) => constants.get(hex) ?? constants.set(hex, U8.fromHex(hex).buffer).get(hex),
  shuffle: (lanes, a, b) => new U8(lanes).map((index) => new U8(index < 16 ? a : b)[index & 15]).buffer,
};
