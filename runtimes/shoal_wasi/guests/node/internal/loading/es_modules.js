// Loads ES modules, and offers the other kinds to them.
// The steps are generators, so that `require` can run them at once, and `import` can wait for a registered loader.
const path = require("path");
const { fileURLToPath } = require("url");
const { builtinName, loadBuiltin } = require("internal/builtins");
const { coded } = require("internal/errors");
const { onPaths } = require("internal/files");
const { Module, compileFile, settings, withoutMark } = require("internal/loading/commonjs");
const { declaredType, remembering } = require("internal/loading/manifests");
const { ModuleRecord } = require("internal/loading/records");
const { resolveImport, urlOf } = require("internal/loading/resolution");
const { options } = require("internal/options");

const REJECTED = 2;
const sources = new Map(); // by URL: { record } for an ES module, or { format, load } for any other kind
const importers = new WeakMap(); // for each realm, the functions that `vm` was given for import(), by file name
const builtinUpdates = [];
// `loaders` has `resolve` and `load`, once a program has registered its own.
const hooks = { loaders: null, main: null };

function formatOf(url) {
  if (url.startsWith("node:")) return "builtin";
  if (url.startsWith("data:")) return /^data:application\/json/.test(url) ? "json" : "module";
  if (!url.startsWith("file:")) {
    const message = `Only URLs with a scheme in: file, data, and node are supported by the default ESM loader. Received protocol '${url.split(":")[0]}:'`;
    throw coded(Error, "ERR_UNSUPPORTED_ESM_URL_SCHEME", message);
  }
  const file = fileURLToPath(url);
  const extension = path.extname(file);
  if (extension === ".json") return "json";
  if (["", ".js", ".mjs", ".cjs"].includes(extension)) return declaredType(file);
  throw coded(TypeError, "ERR_UNKNOWN_FILE_EXTENSION", `Unknown file extension "${extension}" for ${file}`);
}

function readUrl(url) {
  if (url.startsWith("file:")) return onPaths.readFile(fileURLToPath(url), "utf8");
  const [, type, data] = /^data:([^,]*),(.*)$/s.exec(url);
  return type.endsWith(";base64") ? Buffer.from(data, "base64").toString() : decodeURIComponent(data);
}

function defaultLoad(url, given) {
  const format = given ?? formatOf(url);
  if (format === "builtin" || format === "commonjs") return { format, source: null };
  const source = readUrl(url);
  if (format) return { format, source };
  const isModule = /\b(import|export|await)\b/.test(source) && !compileFile(withoutMark(source), fileURLToPath(url));
  return isModule ? { format: "module", source } : { format: "commonjs", source: null };
}

function compile(source, url) {
  const record = new ModuleRecord(withoutMark(source), url);
  if (url.startsWith("file:")) {
    const filename = fileURLToPath(url);
    Object.assign(record.meta, { dirname: path.dirname(filename), filename });
  }
  record.meta.resolve = (specifier) => {
    try {
      return resolveImport(String(specifier), url);
    } catch (error) {
      if (error.url) return error.url;
      throw error;
    }
  };
  record.meta.url = url;
  settings.onSource?.(url, source);
  return { record };
}

function loadCommonJs(url, source) {
  const file = fileURLToPath(url);
  if (source === null || source === undefined)
    return remembering(() => Module._load(file, undefined, url === hooks.main));
  const module = (Module._cache[file] = Object.assign(new Module(file), { filename: file }));
  module.paths = Module._nodeModulePaths(module.path);
  module._compile(String(Buffer.from(source)), file, "commonjs");
  return module.exports;
}

function prepare(url, { format, source }) {
  const text = () => (typeof source === "string" ? source : Buffer.from(source).toString());
  if (format === "module") return compile(text(), url);
  if (format === "builtin" && !builtinName(url))
    throw coded(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${url}`);
  const load = {
    builtin: () => loadBuiltin(builtinName(url)),
    commonjs: () => loadCommonJs(url, source),
    json: () => (url.startsWith("file:") && url.endsWith(".json") ? loadCommonJs(url) : JSON.parse(text())),
  }[format];
  if (!load) throw coded(RangeError, "ERR_UNKNOWN_MODULE_FORMAT", `Unknown module format: ${format} for URL ${url}`);
  let loaded = null;
  return { format, load: () => (loaded ??= { exports: load() }).exports };
}

function checkAttributes(url, format, { type }) {
  if (format === "json" && type === undefined)
    throw coded(
      TypeError,
      "ERR_IMPORT_ASSERTION_TYPE_MISSING",
      `Module "${url}" needs an import attribute of type "json"`,
    );
  if (type !== undefined && type !== format)
    throw coded(TypeError, "ERR_IMPORT_ASSERTION_TYPE_FAILED", `Module "${url}" is not of type "${type}"`);
}

function* find(specifier, parentUrl, attributes, loaders) {
  const found = loaders
    ? yield loaders.resolve(specifier, parentUrl, attributes)
    : { url: resolveImport(specifier, parentUrl) };
  const { url } = found;
  if (!sources.has(url)) {
    const loaded = loaders ? yield loaders.load(url, found.format, attributes) : defaultLoad(url);
    if (!sources.has(url)) sources.set(url, prepare(url, loaded));
  }
  if (!loaders) checkAttributes(url, sources.get(url).format, attributes);
  return sources.get(url);
}

// A module that offers these fields of `exports`, and `exports` itself as its default.
function facade({ format }, exports, names) {
  return ModuleRecord.synthetic([...new Set([...names, "default"])], (set) => {
    const update = () => names.forEach((name) => name !== "default" && set(name, exports[name]));
    update();
    set("default", exports);
    if (format === "builtin") builtinUpdates.push(update);
  });
}

// All the exports of a module of another kind. It must be run now, to learn their names.
function wholeFacade(source) {
  if (source.whole) return source.whole;
  const exports = source.load();
  // A package's getters load its other parts, or warn, unless a compiler wrote them.
  const isSafe = (name) =>
    source.format === "builtin" || exports.__esModule || "value" in Object.getOwnPropertyDescriptor(exports, name);
  const names = source.format === "json" || Object(exports) !== exports ? [] : Object.keys(exports).filter(isSafe);
  if (source.format === "commonjs" && exports?.__esModule) names.push("__esModule");
  return (source.whole ??= facade(source, exports, names));
}

// Only the names that one import asks for, so that the module can wait for its turn to run.
function narrowFacade(source, { specifier, names }) {
  return ModuleRecord.synthetic([...new Set(names)], (set) => {
    const exports = source.load();
    for (const name of names) {
      if (name !== "default" && !(name in Object(exports))) {
        const reason = "is a CommonJS module, which may not support all module.exports as named exports.";
        throw new SyntaxError(`Named export '${name}' not found. The requested module '${specifier}' ${reason}`);
      }
      set(name, name === "default" ? exports : exports[name]);
    }
  });
}

function recordFor(source, request) {
  if (source.record) return source.record;
  if (!request || request.names.includes("*") || source.format === "json") return wholeFacade(source);
  if (source.format === "commonjs") return narrowFacade(source, request);
  const exports = source.load();
  return facade(
    source,
    exports,
    request.names.filter((name) => Object.hasOwn(exports, name)),
  );
}

function* gather(root, loaders) {
  const [seen, whole] = [new Set([root]), []];
  for (const record of seen) {
    if (record.isLinked) continue;
    for (const request of record.requests) {
      const source = request.record ? null : yield* find(request.specifier, record.name, request.attributes, loaders);
      if (source?.format === "commonjs" && request.names.includes("*")) whole.push([record, request, source]);
      else if (!request.record) record.supply(request, recordFor(source, request));
      if (request.record) seen.add(request.record);
    }
  }
  // These run code, so they come after everything that could fail to be found.
  for (const [record, request, source] of whole) if (!request.record) record.supply(request, wholeFacade(source));
  if (!root.isLinked) root.link();
  return root;
}

function* findAndGather(specifier, parentUrl, attributes, loaders) {
  return yield* gather(recordFor(yield* find(specifier, parentUrl, attributes, loaders)), loaders);
}

const atOnce = (steps) => remembering(() => steps.next().value);

async function run(makeSteps, loaders) {
  const steps = makeSteps(loaders);
  let step = remembering(() => steps.next());
  while (!step.done) step = steps.next(await step.value);
  await undefined; // As in Node, a module runs in a microtask, so its promises come before its ticks.
  await step.value.evaluate();
  return step.value;
}

async function importFrom(specifier, parentUrl, attributes = {}, loaders = hooks.loaders) {
  return (await run((chosen) => findAndGather(specifier, parentUrl, attributes, chosen), loaders)).namespace;
}

function runSource(source, url) {
  return run((loaders) => gather(compile(source, url).record, loaders), hooks.loaders);
}

// The engine's import(). `importer` is the name under which the calling code was compiled.
function importModule(specifier, importer, attributes, realm) {
  const name = (importer ?? "").replace(/^eval at /, "");
  const custom = importers.get(realm)?.get(name);
  if (custom) return custom(specifier, attributes ?? {});
  if (realm !== Error)
    throw coded(TypeError, "ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING", "A dynamic import callback was not specified.");
  return importFrom(specifier, /^(?!node:)[a-z]+:/.test(name) ? name : urlOf(path.resolve(name)), attributes);
}

function setImporter(realm, name, importer) {
  if (!importers.has(realm)) importers.set(realm, new Map());
  importers.get(realm).set(name, importer);
}

function evaluateNow(record) {
  const promise = record.evaluate();
  const [state, error] = native.inspectPromise(promise);
  if (state !== REJECTED) return record.namespace;
  promise.catch(() => {});
  throw error;
}

// Compiled code tells a default export by `__esModule`, so a namespace that has one is given that mark.
function markedNamespace(record) {
  const marked = new ModuleRecord(
    'export * from "a"; export { default } from "a"; export const __esModule = true;',
    "node:internal/marked",
  );
  for (const request of marked.requests) marked.supply(request, record);
  marked.link();
  return evaluateNow(marked);
}

// `require` has met an ES module.
function loadFromCommonJs(module, file, source) {
  const url = urlOf(file);
  if (module.id === ".") {
    delete Module._cache[file];
    process.mainModule = undefined;
    if (!sources.has(url)) sources.set(url, compile(source, url));
    return require("internal/main").awaitProgram(importFrom(url, url));
  }
  if (options["--no-experimental-require-module"])
    throw coded(Error, "ERR_REQUIRE_ESM", `require() of ES Module ${file} not supported.`);
  if (!sources.get(url)?.record) sources.set(url, compile(source, url));
  const record = atOnce(gather(sources.get(url).record, null));
  const from = module.parent?.filename ? ` From ${module.parent.filename}` : "";
  if (record.isRunning)
    throw coded(Error, "ERR_REQUIRE_CYCLE_MODULE", `Cannot require() ES Module ${file} in a cycle.${from}`);
  if (record.graph().some((each) => each.awaits)) {
    const message = `require() cannot be used on an ESM graph with top-level await. Use import() instead.${from} Requiring ${file}`;
    throw coded(Error, "ERR_REQUIRE_ASYNC_MODULE", message);
  }
  const namespace = evaluateNow(record);
  if ("module.exports" in namespace) module.exports = namespace["module.exports"];
  else module.exports = "default" in namespace && !("__esModule" in namespace) ? markedNamespace(record) : namespace;
  return undefined;
}

module.exports = {
  hooks,
  defaultLoad,
  importFrom,
  importModule,
  setImporter,
  runSource,
  loadFromCommonJs,
  syncBuiltinESMExports: () => builtinUpdates.forEach((update) => update()),
};
