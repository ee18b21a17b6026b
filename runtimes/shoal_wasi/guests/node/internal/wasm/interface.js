// The `WebAssembly` global. The engine has none, so a module runs as JavaScript: fit for a hash or a lexer, and slow.
const { hide } = require("internal/define");
const { bytesOf } = require("internal/encodings");
const { CompileError, readModule } = require("internal/wasm/binary");
const { Machine, MemoryState, TableState, coerce } = require("internal/wasm/machine");
const { RuntimeError } = require("internal/wasm/operators");
const { translate } = require("internal/wasm/translation");

// A module up to this size is translated at once, since programs compile small ones to ask which features there are.
const MOST_CHECKED = 1 << 17;
const [states, holders] = [new WeakMap(), new WeakMap()];

class LinkError extends Error {}
for (const { name, prototype } of [CompileError, LinkError, RuntimeError]) hide(prototype, "name", name);

function hold(holder, state) {
  states.set(holder, state);
  holders.set(state, holder);
  return holder;
}

const holderOf = (Type, state) => holders.get(state) ?? hold(Object.create(Type.prototype), state);

function grown(before) {
  if (before < 0) throw new RangeError("WebAssembly: the maximum size would be exceeded");
  return before;
}

class Memory {
  constructor(description) {
    if (description.shared) throw new TypeError("WebAssembly.Memory(): no memory is shared in this sandbox");
    hold(this, new MemoryState(description));
  }

  get buffer() {
    return states.get(this).buffer;
  }

  grow(pages) {
    return grown(states.get(this).grow(pages));
  }
}

class Table {
  constructor(description, value) {
    hold(this, new TableState(description, value));
  }

  get length() {
    return states.get(this).items.length;
  }

  get(index) {
    if (!(index >= 0 && index < this.length)) throw new RangeError(`WebAssembly.Table: invalid index ${index}`);
    return states.get(this).items[index];
  }

  set(index, value = null) {
    this.get(index);
    states.get(this).items[index] = value;
  }

  grow(count, value = null) {
    return grown(states.get(this).grow(count, value));
  }
}

class Global {
  constructor({ value: type, mutable = false }, value = 0) {
    hold(this, { type, mutable, value: coerce(type, value) });
  }

  get value() {
    return states.get(this).value;
  }

  set value(value) {
    const state = states.get(this);
    if (!state.mutable)
      throw new TypeError("set WebAssembly.Global.value: Can't set the value of an immutable global.");
    state.value = coerce(state.type, value);
  }

  valueOf() {
    return this.value;
  }
}

class Module {
  constructor(source) {
    const bytes = bytesOf(source).slice();
    const module = readModule(bytes);
    const types = module.functionTypes.slice(module.functionTypes.length - module.bodies.length);
    module.sources =
      bytes.length > MOST_CHECKED ? [] : module.bodies.map((body, index) => translate(module, types[index], body));
    hold(this, module);
  }

  static imports(holder) {
    return states.get(holder).imports.map(({ module, name, kind }) => ({ module, name, kind }));
  }

  static exports(holder) {
    return states.get(holder).exports.map(({ name, kind }) => ({ name, kind }));
  }

  static customSections(holder, wanted) {
    return states
      .get(holder)
      .custom.filter(({ name }) => name === wanted)
      .map(({ bytes }) => bytes.slice().buffer);
  }
}

const HOLDERS = { memory: Memory, table: Table, global: Global };

function importOf(imports, { module, name, kind, value: type }) {
  if (Object(imports?.[module]) !== imports?.[module])
    throw new TypeError(`WebAssembly.Instance(): Import "${module}": module is not an object or function`);
  const given = imports[module][name];
  if (kind === "function" ? typeof given === "function" : given instanceof HOLDERS[kind])
    return kind === "function" ? given : states.get(given);
  if (kind === "global" && given !== undefined) return { type, mutable: false, value: coerce(type, given) };
  throw new LinkError(`WebAssembly.Instance(): Import "${module}" "${name}": a ${kind} is required`);
}

class Instance {
  constructor(holder, imports) {
    const [module, given] = [states.get(holder), { function: [], table: [], memory: [], global: [] }];
    for (const entry of module.imports) given[entry.kind].push(importOf(imports, entry));
    const machine = new Machine(module, given);
    const parts = { memory: [machine.memory], table: machine.tables, global: machine.globals };
    const exportOf = ({ kind, index }) =>
      kind === "function" ? machine.reference(index) : holderOf(HOLDERS[kind], parts[kind][index]);
    this.exports = Object.freeze({
      __proto__: null,
      ...Object.fromEntries(module.exports.map((entry) => [entry.name, exportOf(entry)])),
    });
    machine.start();
  }
}

function validate(source) {
  try {
    return Boolean(new Module(source));
  } catch (error) {
    if (error instanceof CompileError) return false;
    throw error;
  }
}

async function instantiate(source, imports) {
  if (source instanceof Module) return new Instance(source, imports);
  const module = new Module(source);
  return { module, instance: new Instance(module, imports) };
}

const WebAssembly = {
  Module,
  Instance,
  Memory,
  Table,
  Global,
  CompileError,
  LinkError,
  RuntimeError,
  validate,
  instantiate,
};
WebAssembly.compile = async (source) => new Module(source);

module.exports = hide(WebAssembly, Symbol.toStringTag, "WebAssembly");
