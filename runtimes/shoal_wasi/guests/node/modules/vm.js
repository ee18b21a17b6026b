// Runs code in this realm or in a new one. As in Node, a context is no wall between programs.
const { defineLazily, from, hide } = require("internal/define");
const { refusals, requireType, wrongType } = require("internal/errors");
const { importFrom, setImporter } = require("internal/loading/es_modules");
const { urlOf } = require("internal/loading/resolution");
const { options: flags } = require("internal/options");
const { prepareRealm, realms } = require("internal/realms");

const DEFAULT_NAME = "evalmachine.<anonymous>";
const constants = {
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol("vm_dynamic_import_main_context_default"),
  DONT_CONTEXTIFY: Symbol("vm_context_no_contextify"),
};

const optionsOf = (options) => (typeof options === "string" ? { filename: options } : (options ?? {}));
const isContext = (object) => realms.has(requireObject(object));

function requireObject(object) {
  if (Object(object) !== object) throw wrongType("object", "of type object", object);
  return object;
}

function realmOf(context) {
  if (!realms.has(context)) throw wrongType("contextifiedObject", "an vm.Context", context);
  return realms.get(context);
}

function forbidEvaluation(own) {
  const { EvalError, Function } = own;
  const refuse = () => {
    throw new EvalError("Code generation from strings disallowed for this context");
  };
  own.eval = refuse;
  own.Function = Function.prototype.constructor = new Proxy(Function, { apply: refuse, construct: refuse });
}

function createContext(outer = {}, options = undefined) {
  const isPlain = outer === constants.DONT_CONTEXTIFY;
  if (!isPlain && isContext(outer)) return outer;
  const [realm, global, own] = native.newRealm(isPlain ? undefined : outer);
  prepareRealm(own);
  // V8 gives each context a console, which only a debugger can see.
  hide(own, "console", Object.fromEntries(Object.keys(console).map((name) => [name, () => {}])));
  if (flags["--expose-gc"]) hide(own, "gc", native.collectGarbage);
  if (options?.codeGeneration?.strings === false) forbidEvaluation(own);
  const inherited = isPlain ? null : Object.getPrototypeOf(outer);
  if (inherited && Object.getPrototypeOf(inherited)) Object.setPrototypeOf(global, inherited);
  realms.set(isPlain ? global : outer, realm);
  return isPlain ? global : outer;
}

function allowImports(realm, filename, importer, referrer) {
  if (importer === constants.USE_MAIN_CONTEXT_DEFAULT_LOADER) {
    setImporter(realm, filename, (specifier, attributes) =>
      importFrom(specifier, urlOf(require("path").resolve(filename)), attributes),
    );
  } else if (importer) {
    setImporter(realm, filename, async (specifier, attributes) => {
      const result = await importer(specifier, referrer(), attributes);
      return native.kindOf(result) === "Module" ? result : result.namespace;
    });
  }
}

function run(realm, code, options, referrer) {
  const { filename = DEFAULT_NAME, lineOffset = 0, timeout, importModuleDynamically } = options;
  allowImports(realm, filename, importModuleDynamically, referrer);
  return native.evaluate(String(code), filename, lineOffset + 1, realm, false, timeout);
}

class Script {
  #code;
  #options;

  constructor(code, options) {
    [this.#code, this.#options] = [String(code), optionsOf(options)];
    native.evaluate(
      this.#code,
      this.#options.filename ?? DEFAULT_NAME,
      (this.#options.lineOffset ?? 0) + 1,
      undefined,
      true,
    );
    // The engine keeps no code between runs, so whatever is offered is turned down.
    if (this.#options.cachedData) this.cachedDataRejected = true;
  }

  #run(realm, options) {
    return run(realm, this.#code, { ...this.#options, timeout: options?.timeout }, () => this);
  }

  runInThisContext(options) {
    return this.#run(Error, options);
  }

  runInContext(context, options) {
    return this.#run(realmOf(context), options);
  }

  runInNewContext(outer, options) {
    return this.runInContext(createContext(outer, { codeGeneration: options?.contextCodeGeneration }), options);
  }

  createCachedData() {
    return Buffer.alloc(0);
  }
}

function compileFunction(code, parameters = [], options = {}) {
  const { parsingContext, contextExtensions = [], lineOffset = 0, filename = "" } = options;
  const body = requireType("code", "string", code).replace(/^#!/, "//");
  const scopes = contextExtensions.map((scope, index) => `with (this[${index}])`).join(" ");
  const source = `(function () { ${scopes} return function (${parameters.join(", ")}) {\n${body}\n}; })`;
  const realm = parsingContext ? realmOf(parsingContext) : Error;
  const compiled = run(realm, source, { ...options, filename, lineOffset: lineOffset - 1 }, () => compiled).call(
    contextExtensions,
  );
  return compiled;
}

const runInContext = (code, context, options) => run(realmOf(context), code, optionsOf(options), () => undefined);

module.exports = {
  Script,
  constants,
  createContext,
  createScript: (code, options) => new Script(code, options),
  isContext,
  compileFunction,
  runInContext,
  runInThisContext: (code, options) => run(Error, code, optionsOf(options), () => undefined),
  runInNewContext: (code, outer, options) =>
    runInContext(code, createContext(outer, { codeGeneration: options?.contextCodeGeneration }), options),
  ...refusals("vm", "measureMemory"),
};
if (flags["--experimental-vm-modules"])
  defineLazily(module.exports, from("internal/loading/vm_modules", "Module SourceTextModule SyntheticModule"));
