// Reads a WebAssembly module's sections. The code of its functions is left as bytes.
const VALUE_TYPES = {
  0x7f: "i32",
  0x7e: "i64",
  0x7d: "f32",
  0x7c: "f64",
  0x7b: "v128",
  0x70: "anyfunc",
  0x6f: "externref",
};
const KINDS = ["function", "table", "memory", "global"];
const HEADER = "0061736d01000000";

class CompileError extends Error {}

const unsupported = (what) =>
  new CompileError(`${what} cannot be used: this WebAssembly has no threads, exceptions, tail calls or GC`);

class Reader {
  position = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get isAtEnd() {
    return this.position >= this.bytes.length;
  }

  byte() {
    if (this.position >= this.bytes.length) throw new CompileError("unexpected end of the module");
    return this.bytes[this.position++];
  }

  take(size) {
    if (this.position + size > this.bytes.length) throw new CompileError("unexpected end of the module");
    return this.bytes.subarray(this.position, (this.position += size));
  }

  // LEB128, for up to 53 bits.
  number(isSigned = false) {
    let [value, scale, byte] = [0, 1, 0x80];
    for (; byte & 0x80; scale *= 128) value += ((byte = this.byte()) & 0x7f) * scale;
    return isSigned && byte & 0x40 ? value - scale : value;
  }

  bigint() {
    let [value, shift, byte] = [0n, 0n, 0x80];
    for (; byte & 0x80; shift += 7n) value |= BigInt((byte = this.byte()) & 0x7f) << shift;
    return BigInt.asIntN(Math.min(Number(shift), 64), value);
  }

  float(Type) {
    return new Type(this.take(Type.BYTES_PER_ELEMENT).slice().buffer)[0];
  }

  sized() {
    return this.take(this.number());
  }

  name() {
    return native.decodeUtf8(this.sized());
  }

  list(readItem) {
    const items = [];
    for (let count = this.number(); count > 0; count--) items.push(readItem(this));
    return items;
  }

  valueType() {
    const code = this.byte();
    if (!VALUE_TYPES[code]) throw unsupported(`The type 0x${code.toString(16)}`);
    return VALUE_TYPES[code];
  }
}

function limits(reader) {
  const flags = reader.byte();
  if (flags > 1) throw unsupported("A shared or 64-bit memory");
  return { initial: reader.number(), maximum: flags ? reader.number() : undefined };
}

const DESCRIPTIONS = {
  function: (reader) => ({ type: reader.number() }),
  table: (reader) => ({ element: reader.valueType(), ...limits(reader) }),
  memory: limits,
  global: (reader) => ({ value: reader.valueType(), mutable: reader.byte() === 1 }),
};

// A constant is { value }, or the index of a { global } or a { function }.
const CONSTANTS = {
  0x41: (reader) => ({ value: reader.number(true) }),
  0x42: (reader) => ({ value: reader.bigint() }),
  0x43: (reader) => ({ value: reader.float(Float32Array) }),
  0x44: (reader) => ({ value: reader.float(Float64Array) }),
  0xfd: (reader) => (reader.number(), { value: reader.take(16).slice().buffer }),
  0x23: (reader) => ({ global: reader.number() }),
  0xd0: (reader) => (reader.byte(), { value: null }),
  0xd2: (reader) => ({ function: reader.number() }),
};

function constant(reader) {
  const found = CONSTANTS[reader.byte()]?.(reader);
  if (!found || reader.byte() !== 0x0b) throw unsupported("A computed constant");
  return found;
}

function functionType(reader) {
  if (reader.byte() !== 0x60) throw unsupported("A type that is not a function's");
  const [parameters, results] = [0, 1].map(() => reader.list(() => reader.valueType()));
  return { parameters, results, signature: `${parameters}>${results}` };
}

function kindOf(reader) {
  return KINDS[reader.byte()] ?? raise(unsupported("A tag"));
}

function raise(error) {
  throw error;
}

function elementSegment(reader) {
  const flags = reader.number();
  const place =
    flags & 1 ? { isPassive: !(flags & 2) } : { table: flags & 2 ? reader.number() : 0, offset: constant(reader) };
  if (flags & 3) reader.byte();
  return { ...place, items: reader.list(flags & 4 ? constant : () => ({ function: reader.number() })) };
}

function dataSegment(reader) {
  const flags = reader.number();
  if (flags === 2) reader.number();
  return { offset: flags === 1 ? null : constant(reader), bytes: reader.sized() };
}

function importEntry(reader) {
  const [module, name, kind] = [reader.name(), reader.name(), kindOf(reader)];
  return { module, name, kind, ...DESCRIPTIONS[kind](reader) };
}

const SECTIONS = {
  1: ["types", functionType],
  2: ["imports", importEntry],
  3: ["functions", DESCRIPTIONS.function],
  4: ["tables", DESCRIPTIONS.table],
  5: ["memories", limits],
  6: ["globals", (reader) => ({ ...DESCRIPTIONS.global(reader), initial: constant(reader) })],
  7: ["exports", (reader) => ({ name: reader.name(), kind: kindOf(reader), index: reader.number() })],
  9: ["elements", elementSegment],
  10: ["bodies", (reader) => reader.sized()],
  11: ["data", dataSegment],
};
const [CUSTOM, START, DATA_COUNT] = [0, 8, 12];

function readModule(bytes) {
  const reader = new Reader(bytes);
  if (bytes.subarray(0, 8).toHex() !== HEADER) throw new CompileError("expected magic word 00 61 73 6d");
  const module = {
    ...Object.fromEntries(Object.values(SECTIONS).map(([name]) => [name, []])),
    custom: [],
    start: null,
  };
  for (reader.take(8); !reader.isAtEnd;) {
    const [id, section] = [reader.byte(), new Reader(reader.sized())];
    if (SECTIONS[id]) module[SECTIONS[id][0]] = section.list(SECTIONS[id][1]);
    else if (id === CUSTOM)
      module.custom.push({ name: section.name(), bytes: section.bytes.subarray(section.position) });
    else if (id === START) module.start = section.number();
    else if (id !== DATA_COUNT) throw unsupported(`Section ${id}`);
  }
  const imported = module.imports.filter(({ kind }) => kind === "function");
  module.functionTypes = [...imported, ...module.functions].map(
    ({ type }) => module.types[type] ?? raise(new CompileError("no such type")),
  );
  if (module.bodies.length !== module.functions.length)
    throw new CompileError("functions and their bodies differ in number");
  if (module.memories.length > 1) throw unsupported("A second memory");
  return module;
}

module.exports = { CompileError, Reader, readModule, unsupported };
