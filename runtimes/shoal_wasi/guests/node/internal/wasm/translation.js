// Turns one WebAssembly function into the source of a JavaScript one. Types are trusted, and not checked.
// The operand stack holds expressions. Before any statement they are stored in s0, s1 and so on, which keeps their
// order.
const { CompileError, Reader, unsupported } = require("internal/wasm/binary");
const { ARITHMETIC, LOADS, SATURATING, STORES, TESTS } = require("internal/wasm/operators");

const LONGEST_EXPRESSION = 400;
const [FIRST_LOAD, FIRST_STORE, FIRST_TEST, FIRST_ARITHMETIC] = [0x28, 0x36, 0x45, 0x67];
const [VECTOR_STORE, VECTOR_CONSTANT, SHUFFLE, LANE_STORES] = [11, 12, 13, [88, 89, 90, 91]];
const AS_NUMBER = " ? 1 : 0)";
const ZEROS = {
  i32: "0",
  i64: "0n",
  f32: "0",
  f64: "0",
  v128: "new ArrayBuffer(16)",
  anyfunc: "null",
  externref: "null",
};

// A template, cut at its operands.
const parsed = (templates) => templates.map((template) => template.split(/\b[AB]\b/));
const OPERATORS = parsed([...TESTS, ...ARITHMETIC]);
const [LOADERS, STORERS, SATURATORS] = [LOADS, STORES, SATURATING].map(parsed);

const literal = (value) => (typeof value === "bigint" ? `(${value}n)` : Object.is(value, -0) ? "(-0)" : `(${value})`);
const asTest = (code) => (code.endsWith(AS_NUMBER) ? `${code.slice(0, -AS_NUMBER.length)})` : code);

class Translation {
  #lines = [];
  #stack = [];
  #blocks = [];
  #slots = 0;
  #isDead = false; // after a jump, until the end of its block

  constructor(module, type, body) {
    Object.assign(this, { module, type, reader: new Reader(body) });
  }

  source() {
    const { reader, type } = this;
    const declared = reader.list(() => Array(Math.min(reader.number(), 50000)).fill(ZEROS[reader.valueType()])).flat();
    this.#blocks.push({ height: 0, parameters: 0, results: type.results.length });
    while (this.#blocks.length) this.#step(reader.byte());
    const locals = declared.map((zero, index) => `l${type.parameters.length + index} = ${zero}`);
    const slots = Array.from({ length: this.#slots }, (_, index) => `s${index}`);
    const parameters = type.parameters.map((_, index) => `l${index}`);
    return `function (${parameters}) { var ${["choice", ...locals, ...slots]};\n${this.#lines.join("\n")}\n}`;
  }

  #pop() {
    if (this.#stack.length > this.#blocks.at(-1).height) return this.#stack.pop();
    if (this.#isDead) return "0";
    throw new CompileError("not enough arguments on the stack");
  }

  #popMany(count) {
    return Array.from({ length: count }, () => this.#pop()).reverse();
  }

  #push(code) {
    this.#stack.push(code);
    if (code.length > LONGEST_EXPRESSION) this.#settle();
  }

  #slot(index) {
    this.#slots = Math.max(this.#slots, index + 1);
    return `s${index}`;
  }

  #write(line) {
    if (!this.#isDead) this.#lines.push(line);
  }

  #settle() {
    for (let index = 0; index < this.#stack.length; index++) {
      const slot = this.#slot(index);
      if (this.#stack[index] !== slot) this.#write(`${slot} = ${this.#stack[index]};`);
      this.#stack[index] = slot;
    }
  }

  #statement(code) {
    if (this.#stack.length) this.#settle();
    this.#write(`${code};`);
  }

  // For an expression that has an effect, and so cannot wait on the stack.
  #produce(code, count = 1) {
    const slots = Array.from({ length: count }, (_, index) => this.#slot(this.#stack.length + index));
    this.#statement(count === 0 ? code : count === 1 ? `${slots[0]} = ${code}` : `[${slots}] = ${code}`);
    this.#stack.push(...slots);
  }

  #fill(parts, address = false) {
    const last = this.#pop();
    let first = parts.length > 2 ? this.#pop() : last;
    if (address) {
      const offset = (this.reader.number(), this.reader.number());
      first = offset ? `(${first} >>> 0) + ${offset}` : first;
    }
    return parts.length > 2 ? parts[0] + first + parts[1] + last + parts[2] : parts[0] + first + parts[1];
  }

  // The statements that carry the values on top of the stack to a label.
  #jump(depth) {
    const index = this.#blocks.length - 1 - depth;
    const block = this.#blocks[index];
    if (!block) throw new CompileError("invalid branch depth");
    const count = block.isLoop ? block.parameters : block.results;
    const values = count ? this.#stack.slice(-count) : [];
    if (index === 0) return `return ${count > 1 ? `[${values}]` : values};`;
    const moves = values.map((value, offset) => `${this.#slot(block.height + offset)} = ${value}; `);
    return `${moves.join("")}${block.isLoop ? "continue" : "break"} b${index};`;
  }

  #leave(code) {
    this.#write(code);
    this.#isDead = true;
    this.#stack.length = this.#blocks.at(-1).height;
  }

  #open(start, isLoop = false) {
    const code = this.reader.number(true);
    const { parameters = [], results = code === -64 ? [] : [code] } = code < 0 ? {} : this.module.types[code];
    this.#settle();
    this.#write(`b${this.#blocks.length}: ${start}{`);
    const height = Math.max(this.#stack.length - parameters.length, 0);
    this.#blocks.push({
      height,
      parameters: parameters.length,
      results: results.length,
      isLoop,
      wasDead: this.#isDead,
    });
  }

  // Ends one arm of a block, and goes on with this many values.
  #close(block, text, count) {
    this.#settle();
    if (block.isLoop) this.#write("break;");
    this.#isDead = block.wasDead;
    this.#write(text);
    this.#stack.length = block.height;
    for (let index = 0; index < count; index++) this.#stack.push(this.#slot(block.height + index));
  }

  #branchTable() {
    const [depths, otherwise, chosen] = [
      this.reader.list(() => this.reader.number()),
      this.reader.number(),
      this.#pop(),
    ];
    this.#settle();
    // The engine tries a switch's cases in turn, so this halves the range instead.
    const among = (from, to) => {
      const [first, middle] = [depths[from] ?? otherwise, (from + to) >> 1];
      const isUniform =
        depths.slice(from, to).every((depth) => depth === first) && (to <= depths.length || first === otherwise);
      return isUniform ? this.#jump(first) : `if (choice < ${middle}) { ${among(from, middle)} } ${among(middle, to)}`;
    };
    this.#leave(`choice = ${chosen} >>> 0; ${among(0, depths.length + 1)}`);
  }

  #call(callee, type) {
    if (!type) throw new CompileError("no such function or type");
    this.#produce(`${callee}(${this.#popMany(type.parameters.length)})`, type.results.length);
  }

  // An instruction that the instance carries out, with its immediate numbers and then its operands.
  #delegate(name, immediates, operands, results) {
    const numbers = Array.from({ length: immediates }, () => this.reader.number());
    this.#produce(`instance.${name}(${[...numbers, ...this.#popMany(operands)]})`, results);
  }

  #prefixed(code) {
    const BULK = [
      ["initMemory", 2, 3, 0],
      ["dropData", 1, 0, 0],
      ["copyMemory", 2, 3, 0],
      ["fillMemory", 1, 3, 0],
      ["initTable", 2, 3, 0],
      ["dropElements", 1, 0, 0],
      ["copyTable", 2, 3, 0],
      ["growTable", 1, 2, 1],
      ["tableSize", 1, 0, 1],
      ["fillTable", 1, 3, 0],
    ];
    if (SATURATORS[code]) return this.#push(this.#fill(SATURATORS[code]));
    if (!BULK[code - SATURATORS.length]) throw unsupported(`The instruction 0xfc ${code}`);
    return this.#delegate(...BULK[code - SATURATORS.length]);
  }

  #vector(code) {
    const [{ reader }, { plain, ofLane, ofMemory }] = [this, require("internal/wasm/vectors")];
    const constant = () => `instance.vectors.constant("${reader.take(16).toHex()}")`;
    if (code === VECTOR_CONSTANT) return this.#push(constant());
    if (code === SHUFFLE) return this.#push(`instance.vectors.shuffle(${constant()}, ${this.#popMany(2)})`);
    if (plain[code]) return this.#push(`instance.vectors.plain[${code}](${this.#popMany(plain[code].length)})`);
    if (ofLane[code])
      return this.#push(
        `instance.vectors.ofLane[${code}](${reader.byte()}, ${this.#popMany(ofLane[code].length - 1)})`,
      );
    if (!ofMemory[code]) throw unsupported(`The instruction 0xfd ${code}`);
    const [[address, ...value], offset] = [
      this.#popMany(ofMemory[code].length - 2),
      (reader.number(), reader.number()),
    ];
    const lane = value.length && code !== VECTOR_STORE ? reader.byte() : null;
    const call = `instance.vectors.ofMemory[${code}](memory, ${lane}, ${[`(${address} >>> 0) + ${offset}`, ...value]})`;
    return this.#produce(call, code === VECTOR_STORE || LANE_STORES.includes(code) ? 0 : 1);
  }

  #step(opcode) {
    const { reader } = this;
    if (opcode === 0x20) return this.#stack.push(`l${reader.number()}`);
    if (opcode === 0x41) return this.#stack.push(`(${reader.number(true)})`);
    if (opcode >= FIRST_TEST && opcode < FIRST_TEST + OPERATORS.length)
      return this.#push(`(${this.#fill(OPERATORS[opcode - FIRST_TEST])}${opcode < FIRST_ARITHMETIC ? AS_NUMBER : ")"}`);
    if (opcode >= FIRST_LOAD && opcode < FIRST_STORE) return this.#push(this.#fill(LOADERS[opcode - FIRST_LOAD], true));
    if (opcode >= FIRST_STORE && opcode < FIRST_STORE + STORERS.length)
      return this.#statement(this.#fill(STORERS[opcode - FIRST_STORE], true));
    return opcode < 0x1a ? this.#control(opcode) : this.#other(opcode);
  }

  #control(opcode) {
    const { reader, module } = this;
    const block = this.#blocks.at(-1);
    switch (opcode) {
      case 0x00:
        return this.#leave('trap("unreachable");');
      case 0x01:
        return undefined;
      case 0x02:
        return this.#open("");
      case 0x03:
        return this.#open("for (;;) ", true);
      case 0x04:
        return this.#open(`if (${asTest(this.#pop())}) `);
      case 0x05:
        return this.#close(block, "} else {", block.parameters);
      case 0x0b:
        if (this.#blocks.length > 1) this.#close(block, "}", block.results);
        else this.#write(this.#jump(0));
        return this.#blocks.pop();
      case 0x0c:
        this.#settle();
        return this.#leave(this.#jump(reader.number()));
      case 0x0d: {
        const test = asTest(this.#pop());
        this.#settle();
        return this.#write(`if (${test}) { ${this.#jump(reader.number())} }`);
      }
      case 0x0e:
        return this.#branchTable();
      case 0x0f:
        return this.#leave(this.#jump(this.#blocks.length - 1));
      case 0x10: {
        const index = reader.number();
        return this.#call(`functions[${index}]`, module.functionTypes[index]);
      }
      case 0x11: {
        const type = module.types[reader.number()];
        return this.#call(`instance.callee(${reader.number()}, ${this.#pop()}, "${type?.signature}")`, type);
      }
      default:
        throw unsupported(`The instruction 0x${opcode.toString(16)}`);
    }
  }

  #other(opcode) {
    const { reader } = this;
    switch (opcode) {
      case 0x1a: {
        const dropped = this.#pop();
        return /^\w+$/.test(dropped) || this.#statement(dropped); // It may trap.
      }
      case 0x1b:
      case 0x1c: {
        if (opcode === 0x1c) reader.list(() => reader.valueType());
        const [first, second, test] = this.#popMany(3);
        return this.#push(`((${asTest(test)} ? ${first} : ${second}))`);
      }
      case 0x21:
      case 0x22: {
        const local = `l${reader.number()}`;
        this.#statement(`${local} = ${this.#pop()}`);
        return opcode === 0x22 && this.#stack.push(local);
      }
      case 0x23:
        return this.#stack.push(`globals[${reader.number()}].value`);
      case 0x24:
        return this.#statement(`globals[${reader.number()}].value = ${this.#pop()}`);
      case 0x25:
        return this.#delegate("getItem", 1, 1, 1);
      case 0x26:
        return this.#delegate("setItem", 1, 2, 0);
      case 0x3f:
        return this.#delegate("memorySize", 1, 0, 1);
      case 0x40:
        return this.#delegate("growMemory", 1, 1, 1);
      case 0x42:
        return this.#stack.push(literal(reader.bigint()));
      case 0x43:
      case 0x44:
        return this.#stack.push(literal(reader.float(opcode === 0x43 ? Float32Array : Float64Array)));
      case 0xd0:
        return this.#stack.push((reader.byte(), "null"));
      case 0xd1:
        return this.#push(`(${this.#pop()} === null${AS_NUMBER}`);
      case 0xd2:
        return this.#delegate("reference", 1, 0, 1);
      case 0xfd:
        return this.#vector(reader.number());
      case 0xfc:
        return this.#prefixed(reader.number());
      default:
        throw unsupported(`The instruction 0x${opcode.toString(16)}`);
    }
  }
}

module.exports = { translate: (module, type, body) => new Translation(module, type, body).source() };
