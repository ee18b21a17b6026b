// The state of one instance of a WebAssembly module, and the instructions that its translated code leaves to it.
const { RuntimeError, helpers } = require("internal/wasm/operators");
const { translate } = require("internal/wasm/translation");

const PAGE = 1 << 16;
const { trap } = helpers;
const COERCIONS = {
  i32: (value) => value | 0,
  i64: (value) => BigInt.asIntN(64, BigInt(value)),
  f32: Math.fround,
  f64: Number,
};
// For each function that a table or a program can hold: { type, call }.
const callables = new WeakMap();

const coerce = (type, value) => (COERCIONS[type] ? COERCIONS[type](value) : value);

class MemoryState {
  constructor({ initial, maximum = 1 << 15 }) {
    this.maximum = maximum;
    this.#adopt(new ArrayBuffer(initial * PAGE));
  }

  #adopt(buffer) {
    Object.assign(this, { buffer, view: new DataView(buffer), bytes: new Uint8Array(buffer) });
  }

  // Gives the old number of pages, or -1.
  grow(pages) {
    const before = this.bytes.length / PAGE;
    if (before + pages > this.maximum) return -1;
    this.#adopt(this.buffer.transfer((before + pages) * PAGE));
    return before;
  }
}

class TableState {
  constructor({ initial, maximum = 1e7 }, value = null) {
    Object.assign(this, { maximum, items: Array.from({ length: initial }, () => value) });
  }

  grow(count, value) {
    const before = this.items.length;
    if (before + count > this.maximum) return -1;
    for (let index = 0; index < count; index++) this.items.push(value);
    return before;
  }
}

// The engine's own complaint, when translated code reads past the end of its memory.
const asTrap = (error) =>
  error instanceof RangeError && /^out of bound|^invalid array index/.test(error.message)
    ? new RuntimeError("memory access out of bounds")
    : error;

// What a program sees of a function of the module's.
function exported(callable, index) {
  const { parameters } = callable.type;
  const outer = (...args) => {
    try {
      return callable.call(...parameters.map((type, place) => coerce(type, args[place])));
    } catch (error) {
      throw asTrap(error);
    }
  };
  callables.set(outer, callable);
  return Object.defineProperties(outer, { name: { value: String(index) }, length: { value: parameters.length } });
}

// What the module sees of a function of the program's.
function imported(outer, { results }) {
  if (results.length > 1)
    return (...args) => Array.from(outer(...args), (value, place) => coerce(results[place], value));
  return (...args) => coerce(results[0], outer(...args));
}

// Checks that a range is within bytes or items, and gives its start.
function inRange(whole, start, count, what = "memory access") {
  return (start >>> 0) + (count >>> 0) > whole.length ? trap(`${what} out of bounds`) : start >>> 0;
}

class Machine {
  #references = [];

  // `given` has the imports, by their kind.
  constructor(module, given) {
    this.module = module;
    this.memory = given.memory[0] ?? (module.memories[0] && new MemoryState(module.memories[0]));
    this.tables = [...given.table, ...module.tables.map((description) => new TableState(description))];
    this.functions = module.functionTypes.map((type, index) => {
      const outer = given.function[index];
      if (callables.has(outer)) this.#references[index] = outer;
      return outer ? imported(outer, type) : (...args) => this.#compile(index)(...args);
    });
    this.globals = [...given.global];
    for (const { value: type, mutable, initial } of module.globals)
      this.globals.push({ type, mutable, value: this.#constant(initial) });
    this.elements = module.elements.map(({ items }) => items.map((item) => this.#constant(item)));
    this.data = module.data.map(({ bytes }) => bytes);
  }

  get vectors() {
    return require("internal/wasm/vectors");
  }

  start() {
    this.module.elements.forEach(({ table, offset, items, isPassive }, index) => {
      if (offset) this.initTable(index, table, this.#constant(offset), 0, items.length);
      if (!isPassive) this.dropElements(index);
    });
    this.module.data.forEach(({ offset, bytes }, index) => {
      if (offset) this.dropData(index, this.initMemory(index, 0, this.#constant(offset), 0, bytes.length));
    });
    if (this.module.start !== null) this.reference(this.module.start)();
  }

  #constant(constant) {
    if ("value" in constant) return constant.value;
    return "global" in constant ? this.globals[constant.global].value : this.reference(constant.function);
  }

  // A function is translated when it is first called.
  #compile(index) {
    const { module } = this;
    const own = index - (module.functionTypes.length - module.bodies.length);
    const source = (module.sources[own] ??= translate(module, module.functionTypes[index], module.bodies[own]));
    const names = `instance, { functions, globals, memory }, { ${Object.keys(helpers)} }`;
    const make = native.evaluate(`(function (${names}) { return ${source} })`, "node:internal/wasm/code", 1);
    return (this.functions[index] = make(this, this, helpers));
  }

  reference(index) {
    const call = (...args) => this.functions[index](...args);
    return (this.#references[index] ??= exported({ type: this.module.functionTypes[index], call }, index));
  }

  callee(table, index, signature) {
    const callable = callables.get(this.getItem(table, index));
    return callable?.type.signature === signature
      ? callable.call
      : trap("null function or function signature mismatch");
  }

  memorySize() {
    return this.memory.bytes.length / PAGE;
  }

  growMemory(memory, pages) {
    return this.memory.grow(pages >>> 0);
  }

  initMemory(segment, memory, to, from, count) {
    const start = inRange(this.data[segment], from, count);
    this.memory.bytes.set(this.data[segment].subarray(start, start + count), inRange(this.memory.bytes, to, count));
  }

  dropData(segment) {
    this.data[segment] = new Uint8Array();
  }

  copyMemory(target, source, to, from, count) {
    const { bytes } = this.memory;
    bytes.copyWithin(inRange(bytes, to, count), inRange(bytes, from, count), from + count);
  }

  fillMemory(memory, to, value, count) {
    this.memory.bytes.fill(value, inRange(this.memory.bytes, to, count), to + count);
  }

  #putItems(table, to, source, from, count) {
    const { items } = this.tables[table];
    const start = inRange(items, to, count, "table index is");
    source
      .slice(inRange(source, from, count, "table index is"), from + count)
      .forEach((item, index) => (items[start + index] = item));
  }

  initTable(segment, table, to, from, count) {
    this.#putItems(table, to, this.elements[segment], from, count);
  }

  dropElements(segment) {
    this.elements[segment] = [];
  }

  copyTable(target, source, to, from, count) {
    this.#putItems(target, to, this.tables[source].items, from, count);
  }

  fillTable(table, to, value, count) {
    this.tables[table].items.fill(value, inRange(this.tables[table].items, to, count, "table index is"), to + count);
  }

  growTable(table, value, count) {
    return this.tables[table].grow(count >>> 0, value);
  }

  tableSize(table) {
    return this.tables[table].items.length;
  }

  getItem(table, index) {
    return this.tables[table].items[inRange(this.tables[table].items, index, 1, "table index is")];
  }

  setItem(table, index, value) {
    this.fillTable(table, index, value, 1);
  }
}

module.exports = { Machine, MemoryState, TableState, coerce };
