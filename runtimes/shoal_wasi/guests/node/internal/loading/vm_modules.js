// The modules of `vm`, under --experimental-vm-modules.
const { coded } = require("internal/errors");
const { setImporter } = require("internal/loading/es_modules");
const { ModuleRecord } = require("internal/loading/records");
const { realms } = require("internal/realms");

const wrongStatus = (rule) => coded(Error, "ERR_VM_MODULE_STATUS", `Module status ${rule}`);
const realmOf = (context) => (context ? realms.get(context) : Error);
let count = 0;

class Module {
  #record;
  #dependencies = [];
  #resolving = null;
  status = "unlinked";

  constructor(record, identifier, context) {
    this.#record = record;
    Object.assign(this, { identifier, context });
  }

  get namespace() {
    if (!this.#record.isLinked) throw wrongStatus("must not be unlinked or linking");
    return this.#record.namespace;
  }

  get dependencySpecifiers() {
    return this.#record.requests.map(({ specifier }) => specifier);
  }

  // Asks the linker for this module's own imports, once, however many graphs it is in.
  #resolve(linker) {
    const resolveOne = async (request) => {
      const { specifier, attributes } = request;
      const found = await linker(specifier, this, { attributes, assert: attributes });
      if (!(found instanceof Module))
        throw coded(Error, "ERR_VM_MODULE_NOT_MODULE", "Provided module is not an instance of Module");
      this.#record.supply(request, found.#record);
      this.#dependencies.push(found);
    };
    if (this.status === "unlinked") this.status = "linking";
    return (this.#resolving ??= Promise.all(this.#record.requests.map(resolveOne)));
  }

  #graph() {
    const all = new Set([this]);
    for (const module of all) for (const dependency of module.#dependencies) all.add(dependency);
    return [...all];
  }

  #fail(error) {
    Object.assign(this, { status: "errored", error });
    throw error;
  }

  async link(linker) {
    if (this.status !== "unlinked")
      throw coded(Error, "ERR_VM_MODULE_ALREADY_LINKED", "Module has already been linked");
    const seen = new Set([this]);
    try {
      for (const module of seen) {
        await module.#resolve(linker);
        for (const dependency of module.#dependencies) seen.add(dependency);
      }
      if (!this.#record.isLinked) this.#record.link();
    } catch (error) {
      this.#fail(error);
    }
    for (const module of seen) if (module.status === "linking") module.status = "linked";
  }

  async evaluate() {
    if (!this.#record.isLinked || this.#record.isRunning)
      throw wrongStatus("must be one of linked, evaluated, or errored");
    const evaluation = this.#record.evaluate();
    for (const module of this.#graph()) if (module.status === "linked") module.status = "evaluated";
    await evaluation.catch((error) => this.#fail(error));
  }
}

class SourceTextModule extends Module {
  constructor(source, options = {}) {
    const {
      identifier = `vm:module(${count++})`,
      context,
      lineOffset = 0,
      initializeImportMeta,
      importModuleDynamically,
    } = options;
    const record = new ModuleRecord(source, identifier, realmOf(context), lineOffset + 1);
    super(record, identifier, context);
    if (source.includes("import.meta")) initializeImportMeta?.(record.meta, this);
    if (!importModuleDynamically) return;
    setImporter(realmOf(context), identifier, async (specifier, attributes) => {
      const result = await importModuleDynamically(specifier, this, attributes);
      return result instanceof Module ? result.namespace : result;
    });
  }
}

class SyntheticModule extends Module {
  #names;
  #early = new Map(); // what was set before the module ran
  #set = (name, value) => this.#early.set(name, value);

  constructor(names, fill, { identifier = `vm:module(${count++})`, context } = {}) {
    const run = (set) => {
      this.#set = set;
      for (const [name, value] of this.#early) set(name, value);
      fill.call(this);
    };
    super(ModuleRecord.synthetic(names, run, realmOf(context)), identifier, context);
    this.#names = names;
  }

  setExport(name, value) {
    if (!this.#names.includes(name)) throw new ReferenceError(`Export '${name}' is not defined in module`);
    this.#set(name, value);
  }
}

module.exports = { Module, SourceTextModule, SyntheticModule };
