// Loads CommonJS modules, and gives the engine the source of ES modules.
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const builtins = require("internal/builtins");
const { coded, margins, requireType } = require("internal/errors");
const { resolve, declaredType } = require("internal/resolution");

const LOAD = "shoal.load"; // the key of the global through which an ES module reaches a CommonJS one
const WRAPPER = "(function (exports, require, module, __filename, __dirname) {";
const cache = Object.create(null);
let mainModule;

class Module {
  constructor(filename, parent) {
    this.id = filename;
    this.path = path.dirname(filename);
    this.exports = {};
    this.filename = filename;
    this.loaded = false;
    this.children = [];
    Object.defineProperty(this, "parent", { value: parent });
  }

  require(specifier) {
    return load(resolve(requireType("id", "string", specifier), this.filename, "require"), this);
  }
}

function makeRequire(module) {
  const moduleRequire = (specifier) => module.require(specifier);
  moduleRequire.resolve = (specifier) => resolve(specifier, module.filename, "require").replace(/^node:/, "");
  return Object.assign(moduleRequire, { cache, main: mainModule });
}

function readSource(file) {
  const source = fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  return source.startsWith("#!") ? `//${source.slice(2)}` : source;
}

function compileCommonJs(source, file) {
  margins.set(file, WRAPPER.length);
  return native.evaluate(`${WRAPPER}${source}\n})`, file, false, false);
}

// Tries `compile`. If the source is valid only as an ES module, returns `null`.
function unlessModule(source, file, compile) {
  try {
    return compile();
  } catch (error) {
    if (!(error instanceof SyntaxError) || !/\b(import|export|await)\b/.test(source)) throw error;
    if (/^\s*(import\s*[\w{*"']|export\s)/m.test(source)) return null;
    try {
      native.evaluate(source, file, true, true);
    } catch {
      throw error;
    }
    return null;
  }
}

// The file as a CommonJS function, or `null` if it is an ES module.
function compileFile(source, file) {
  const type = declaredType(file);
  if (type === "module") return null;
  if (type) return compileCommonJs(source, file);
  const compiled = unlessModule(source, file, () => compileCommonJs(source, file));
  if (!compiled) margins.delete(file);
  return compiled;
}

function parseJson(file) {
  try {
    return JSON.parse(readSource(file));
  } catch (error) {
    if (error instanceof SyntaxError) throw new SyntaxError(`${file}: ${error.message}`);
    throw error;
  }
}

function load(file, parent, compiled) {
  if (file.startsWith("node:")) return builtins.get(file.slice(5));
  if (cache[file]) return cache[file].exports;
  const module = (cache[file] = new Module(file, parent));
  if (parent === null) [mainModule, module.id] = [module, "."];
  try {
    if (file.endsWith(".json")) {
      module.exports = parseJson(file);
    } else {
      const body = compiled ?? compileFile(readSource(file), file);
      if (!body)
        throw coded(Error, "ERR_REQUIRE_ESM", `require() of ES Module ${file} not supported. Use import() instead.`);
      body.call(module.exports, module.exports, makeRequire(module), module, file, module.path);
    }
  } catch (error) {
    delete cache[file];
    throw error;
  }
  module.loaded = true;
  parent?.children.push(module);
  return module.exports;
}

// Returns a promise if the file is an ES module.
function runMain(file) {
  const source = readSource(file);
  const compiled = compileFile(source, file);
  if (!compiled) return native.evaluate(source, file, true, false);
  load(file, null, compiled);
  return undefined;
}

// Anything but an ES module is loaded now, and offered as one that re-exports it.
function readModule(file) {
  let compiled;
  if (!file.startsWith("node:") && !file.endsWith(".json")) {
    const source = readSource(file);
    if (!(compiled = compileFile(source, file))) return source;
  }
  const exports = load(file, undefined, compiled);
  const names = file.endsWith(".json") ? [] : Object.keys(Object(exports)).filter((name) => name !== "default");
  return [
    `const all = globalThis[Symbol.for("${LOAD}")](${JSON.stringify(file)}); export default all;`,
    ...names.map(
      (name, index) =>
        `const $${index} = all[${JSON.stringify(name)}]; export { $${index} as ${JSON.stringify(name)} };`,
    ),
  ].join("\n");
}

function describeModule(meta, name) {
  if (name.startsWith("node:")) return;
  const filename = path.resolve(name);
  meta.dirname = path.dirname(filename);
  meta.filename = filename;
  meta.url = pathToFileURL(filename).href;
  meta.resolve = (specifier) => {
    const found = resolve(specifier, filename, "import");
    return found.startsWith("node:") ? found : pathToFileURL(found).href;
  };
}

Object.defineProperty(globalThis, Symbol.for(LOAD), { value: load });

module.exports = {
  Module,
  makeRequire,
  readSource,
  compileFile,
  unlessModule,
  runMain,
  readModule,
  describeModule,
  resolveModule: (specifier, parent) => resolve(specifier, path.resolve(parent), "import"),
};
