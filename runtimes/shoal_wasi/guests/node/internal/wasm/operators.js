// WebAssembly's instructions on numbers and memory, as JavaScript. In a template, A and B are the operands.
// An i32 is a signed number, an i64 a signed BigInt, and an f32 a number that Math.fround leaves as it is.
class RuntimeError extends Error {}

function trap(message) {
  throw new RuntimeError(message);
}

const scratch = new DataView(new ArrayBuffer(8));
const signed = (value) => BigInt.asIntN(64, value);
const unsigned = (value) => BigInt.asUintN(64, value);
const [LEAST_32, LEAST_64] = [-(2 ** 31), -(2n ** 63n)];
const reinterpret = (from, to) => (value) => (scratch[`set${from}`](0, value), scratch[`get${to}`](0));
const countOnes = (value) => value.toString(2).replaceAll("0", "").length;

// Turns a float into an integer of so many bits. Out of range, it traps or else gives the nearest.
function truncate(value, bits, isSigned, saturates) {
  const [least, beyond] = isSigned ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
  const whole = Math.trunc(value);
  if (!(whole >= least && whole < beyond) && !saturates) trap("float unrepresentable in integer range");
  const exact = whole >= beyond ? BigInt(beyond) - 1n : BigInt(Math.max(whole || 0, least));
  return bits === 64 ? signed(exact) : Number(exact) | 0;
}

const helpers = {
  trap,
  signed,
  unsigned,
  truncate,
  imul: Math.imul,
  fround: Math.fround,
  divisor: (value) => value || trap("divide by zero"),
  divide: (a, b) =>
    !b
      ? trap("divide by zero")
      : (a === LEAST_32 || a === LEAST_64) && b == -1
        ? trap("divide result unrepresentable")
        : a / b,
  rotate32: (value, count) => (value << count) | (value >>> (32 - count)),
  rotate64: (value, count) => signed((value << (count & 63n)) | (unsigned(value) >> (-count & 63n))),
  trailing32: (value) => (value ? 31 - Math.clz32(value & -value) : 32),
  leading64: (value) => BigInt(value ? 64 - unsigned(value).toString(2).length : 64),
  trailing64: (value) => BigInt(value ? unsigned(value & -value).toString(2).length - 1 : 64),
  countOnes,
  nearest: (value) => (Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value)),
  copySign: (value, sign) => (scratch.setFloat64(0, sign), scratch.getInt8(0) < 0 ? -Math.abs(value) : Math.abs(value)),
  bitsOf32: reinterpret("Float32", "Int32"),
  bitsOf64: reinterpret("Float64", "BigInt64"),
  floatOf32: reinterpret("Int32", "Float32"),
  floatOf64: reinterpret("BigInt64", "Float64"),
};

const comparisons = (asUnsigned) => [
  "A === B",
  "A !== B",
  ...["<", ">", "<=", ">="].flatMap((sign) => [`A ${sign} B`, `${asUnsigned("A")} ${sign} ${asUnsigned("B")}`]),
];
const FLOAT_COMPARISONS = ["===", "!==", "<", ">", "<=", ">="].map((sign) => `A ${sign} B`);

// From opcode 0x45 on. Each gives a boolean.
const TESTS = [
  "!A",
  ...comparisons((operand) => `${operand} >>> 0`),
  "!A",
  ...comparisons((operand) => `unsigned(${operand})`),
  ...FLOAT_COMPARISONS,
  ...FLOAT_COMPARISONS,
];

const floatOperators = (round) => [
  ...["Math.abs(A)", "- A", "Math.ceil(A)", "Math.floor(A)", "Math.trunc(A)", "nearest(A)"],
  ...["Math.sqrt(A)", "A + B", "A - B", "A * B", "A / B"].map(round),
  ...["Math.min(A, B)", "Math.max(A, B)", "copySign(A, B)"],
];
const truncations = (bits, saturates) =>
  [1, 0, 1, 0].map((isSigned) => `truncate(A, ${bits}, ${isSigned}, ${saturates})`);
const FROM_INTEGERS = ["A", "A >>> 0", "Number(A)", "Number(unsigned(A))"];
const rounded = (code) => `fround(${code})`;

// From opcode 0x67 on.
const ARITHMETIC = [
  ...["Math.clz32(A)", "trailing32(A)", "countOnes(A >>> 0)", "A + B | 0", "A - B | 0", "imul(A, B)"],
  ...["divide(A, B) | 0", "(A >>> 0) / divisor(B >>> 0) | 0", "A % divisor(B) | 0", "(A >>> 0) % divisor(B >>> 0) | 0"],
  ...["A & B", "A | B", "A ^ B", "A << B", "A >> B", "A >>> B | 0", "rotate32(A, B)", "rotate32(A, - B)"],
  ...[
    "leading64(A)",
    "trailing64(A)",
    "BigInt(countOnes(unsigned(A)))",
    "signed(A + B)",
    "signed(A - B)",
    "signed(A * B)",
  ],
  ...[
    "divide(A, B)",
    "signed(unsigned(A) / divisor(unsigned(B)))",
    "A % divisor(B)",
    "signed(unsigned(A) % divisor(unsigned(B)))",
  ],
  ...["A & B", "A | B", "A ^ B", "signed(A << (B & 63n))", "A >> (B & 63n)", "signed(unsigned(A) >> (B & 63n))"],
  ...["rotate64(A, B)", "rotate64(A, - B)"],
  ...floatOperators(rounded),
  ...floatOperators(String),
  ...["Number(BigInt.asIntN(32, A))", ...truncations(32, 0), "BigInt(A)", "BigInt(A >>> 0)", ...truncations(64, 0)],
  ...[...FROM_INTEGERS.map(rounded), "fround(A)", ...FROM_INTEGERS, "A"],
  ...["bitsOf32(A)", "bitsOf64(A)", "floatOf32(A)", "floatOf64(A)"],
  ...["A << 24 >> 24", "A << 16 >> 16", "BigInt.asIntN(8, A)", "BigInt.asIntN(16, A)", "BigInt.asIntN(32, A)"],
];
// After the prefix 0xFC.
const SATURATING = [...truncations(32, 1), ...truncations(64, 1)];

const WHOLE = ["Int32", "BigInt64", "Float32", "Float64"];
const NARROW = ["Int8", "Uint8", "Int16", "Uint16"];
const load = (type) => `memory.view.get${type}(A, true)`;
const store = (type, value = "B") => `memory.view.set${type}(A, ${value}, true)`;

// From opcode 0x28 on, and from 0x36 on. A is the address.
const LOADS = [
  ...[...WHOLE, ...NARROW].map(load),
  ...[...NARROW, "Int32", "Uint32"].map((type) => `BigInt(${load(type)})`),
];
const STORES = [
  ...[...WHOLE, "Int8", "Int16"].map((type) => store(type)),
  ...["Int8", "Int16", "Int32"].map((type) => store(type, "Number(BigInt.asIntN(32, B))")),
];

module.exports = { RuntimeError, helpers, TESTS, ARITHMETIC, SATURATING, LOADS, STORES };
