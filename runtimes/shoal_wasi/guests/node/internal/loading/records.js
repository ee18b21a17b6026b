// One ES module in the engine, which vendor/glue/js/modules.h takes through its steps.
const [UNLINKED, EVALUATING] = [0, 3];
let synthetics = 0;

class ModuleRecord {
  #address;
  #realm;

  constructor(source, name, realm = undefined, firstLine = 1) {
    [this.#address, this.meta, this.awaits] = native.compileModule(source, name, firstLine, realm);
    this.#realm = realm;
    this.name = name;
    this.requests = native.moduleRequests(this.#address).map(([specifier, attributes = {}, names]) => {
      return { specifier, attributes, names, record: null };
    });
  }

  // A module with these exports, whose `run` is given a function that sets one.
  static synthetic(names, run, realm = undefined) {
    const declarations = names.map((name, index) => `var $${index}; export { $${index} as ${JSON.stringify(name)} };`);
    const cases = names.map((name, index) => `case ${JSON.stringify(name)}: $${index} = value; break;`);
    const source = `${declarations.join("")} import.meta.run((name, value) => { switch (name) { ${cases.join("")} } });`;
    const record = new ModuleRecord(source, `node:internal/synthetic/${++synthetics}`, realm);
    record.meta.run = run;
    return record;
  }

  get isLinked() {
    return native.moduleStatus(this.#address) !== UNLINKED;
  }

  get isRunning() {
    return native.moduleStatus(this.#address) === EVALUATING;
  }

  get namespace() {
    return native.moduleNamespace(this.#address, this.#realm);
  }

  supply(request, record) {
    request.record = record;
    native.supplyModule(this.#address, this.requests.indexOf(request), record.#address);
  }

  // This module and all that it imports, at any depth.
  graph() {
    const all = new Set([this]);
    for (const record of all) for (const request of record.requests) all.add(request.record);
    return [...all];
  }

  link() {
    try {
      native.linkModule(this.#address, this.#realm);
    } catch (error) {
      const [, name, source] = /^Could not find export '(.*)' in module '(.*)'$/s.exec(error?.message) ?? [];
      if (name === undefined) throw error;
      const asks = (request) => request.record.name.startsWith(source) && request.names.includes(name);
      const importer = this.graph().find((record) => record.requests.some(asks));
      const specifier = importer?.requests.find(asks).specifier ?? source;
      error.message = `The requested module '${specifier}' does not provide an export named '${name}'`;
      if (importer) error.stack = `SyntaxError: ${error.message}\n    at ${importer.name}`;
      throw error;
    }
  }

  // Gives a promise, which has already settled unless some module awaits at its top level.
  evaluate() {
    return native.evaluateModule(this.#address, this.#realm);
  }
}

module.exports = { ModuleRecord };
