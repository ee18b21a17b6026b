// CommonJS modules. Tools replace the members whose names start with "_", so every load goes through them.
const fs = require("fs");
const path = require("path");
const { builtinName, loadBuiltin } = require("internal/builtins");
const { extend, hide } = require("internal/define");
const { coded, invalidValue, requireType } = require("internal/errors");
const { declaredType, forgetMissing, realFile, remembering } = require("internal/loading/manifests");
const { conditionsFor, isPath, moduleFolders, search, withinPackage } = require("internal/loading/resolution");

const WRAPPER = ["(function (exports, require, module, __filename, __dirname) { ", "\n});"];
// The entry files of native packages that popular tools need, and the modules of ours that do the same job.
const STAND_INS = { __proto__: null, "unrs-resolver/index.js": "internal/loading/unrs_resolver" };
const resolved = new Map();
// `onSource` is told of each file's text before it runs, under --enable-source-maps.
const settings = { onSource: null };

function Module(id = "", parent = undefined) {
  Object.assign(this, {
    id,
    path: path.dirname(id),
    exports: {},
    filename: null,
    loaded: false,
    children: [],
    paths: [],
  });
  hide(this, "parent", parent);
  parent?.children?.push(this);
}

const withoutMark = (text) => (text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);

// The wrapper is on line 0, so that the file's own lines and columns are right.
function compileFunction(source, file) {
  const body = source.startsWith("#!") ? `//${source.slice(2)}` : source;
  const isWrappedAsUsual = Module.wrap === wrap && Module.wrapper[0] === WRAPPER[0];
  if (!isWrappedAsUsual) return native.evaluate(Module.wrap(body), file, 1);
  return native.evaluate(`${WRAPPER[0]}\n${body}${WRAPPER[1]}`, file, 0);
}

// Tries `compile`. If the source is valid only as an ES module, returns `null`.
function unlessModule(source, compile) {
  try {
    return compile();
  } catch (error) {
    if (!(error instanceof SyntaxError) || !/\b(import|export|await)\b/.test(source)) throw error;
    if (/^\s*(import\s*[\w{*"']|export\s)/m.test(source)) return null;
    try {
      native.compileModule(source, "node:internal/trial", 1);
    } catch {
      throw error;
    }
    return null;
  }
}

// The file as a CommonJS function, or `null` if it is an ES module.
function compileFile(source, file, type) {
  if (type === "module") return null;
  if (!type) return unlessModule(source, () => compileFunction(source, file));
  try {
    return compileFunction(source, file);
  } catch (error) {
    if (/^\s*import\s*[\w{*"']/m.test(source)) error.message = "Cannot use import statement outside a module";
    throw error;
  }
}

function makeRequire(module) {
  function require(specifier) {
    return module.require(specifier);
  }
  require.resolve = (specifier, how) =>
    remembering(() => Module._resolveFilename(requireType("request", "string", specifier), module, false, how));
  require.resolve.paths = (specifier) => Module._resolveLookupPaths(specifier, module);
  return Object.assign(require, { main: process.mainModule, extensions: Module._extensions, cache: Module._cache });
}

// A module that stands for a place, from which `require` can search.
function moduleAt(file, id = file) {
  return Object.assign(new Module(id), { filename: file, paths: Module._nodeModulePaths(path.dirname(file)) });
}

function extensionOf(file) {
  const name = path.basename(file);
  for (let dot = name.indexOf(".", 1); dot > 0; dot = name.indexOf(".", dot + 1))
    if (Module._extensions[name.slice(dot)]) return name.slice(dot);
  return ".js";
}

extend(Module, null, {
  require(specifier) {
    if (requireType("id", "string", specifier) === "") throw invalidValue("id", "", "must be a non-empty string");
    return remembering(() => Module._load(specifier, this, false));
  },

  load(file) {
    this.filename = file;
    this.paths = Module._nodeModulePaths(path.dirname(file));
    const standIn = STAND_INS[file.split("/node_modules/").at(-1)];
    if (standIn) this.exports = loadBuiltin(standIn);
    else Module._extensions[extensionOf(file)](this, file);
    this.loaded = true;
  },

  _compile(source, file, type) {
    const body = compileFile(source, file, type);
    if (!body) return require("internal/loading/es_modules").loadFromCommonJs(this, file, source);
    settings.onSource?.(file, source);
    return body.call(this.exports, this.exports, makeRequire(this), this, file, path.dirname(file));
  },
});

function wrap(source) {
  return Module.wrapper[0] + source + Module.wrapper[1];
}

function notFound(request, parent) {
  const requireStack = [];
  for (let module = parent; module; module = module.parent) requireStack.push(module.filename ?? module.id);
  const lines = [
    `Cannot find module '${request}'`,
    ...(parent ? ["Require stack:"] : []),
    ...requireStack.map((file) => `- ${file}`),
  ];
  return Object.assign(new Error(lines.join("\n")), { code: "MODULE_NOT_FOUND", requireStack });
}

function foldersFor(request, parent, starts) {
  if (starts === undefined) return Module._resolveLookupPaths(request, parent);
  if (!Array.isArray(starts)) throw invalidValue("options.paths", starts);
  if (isPath(request)) return starts;
  return [...new Set([...starts.flatMap(Module._nodeModulePaths), ...Module.globalPaths])];
}

function resolveFilename(request, parent, isMain, how) {
  if (builtinName(request)) return request;
  const own = parent?.filename && !isPath(request) && withinPackage(request, parent.filename, conditionsFor("require"));
  if (own && builtinName(own)) return own;
  const folders = foldersFor(request, parent, how?.paths);
  const found =
    Module._findPath(own || request, folders) || (forgetMissing(), Module._findPath(own || request, folders));
  if (found) return found;
  throw notFound(request, parent);
}

function loadModule(request, parent, isMain) {
  if (request.startsWith("node:") && !builtinName(request))
    throw coded(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${request}`);
  const key = parent?.filename && `${parent.path}\0${request}`;
  const file = Module._cache[resolved.get(key)] ? resolved.get(key) : Module._resolveFilename(request, parent, isMain);
  const known = Module._cache[file];
  if (known) {
    if (parent?.children && !parent.children.includes(known)) parent.children.push(known);
    return known.exports;
  }
  if (builtinName(file)) return loadBuiltin(builtinName(file));
  if (key) resolved.set(key, file);
  const module = (Module._cache[file] = new Module(file, parent));
  if (isMain) [process.mainModule, module.id] = [module, "."];
  try {
    module.load(file);
  } catch (error) {
    delete Module._cache[file];
    if (parent?.children?.includes(module)) parent.children.splice(parent.children.indexOf(module), 1);
    throw error;
  }
  return module.exports;
}

const extensions = {
  __proto__: null,
  ".js"(module, file) {
    const type = /\.[cm]?js$/.test(file) || !path.extname(file) ? declaredType(file) : undefined;
    module._compile(withoutMark(fs.readFileSync(file, "utf8")), file, type);
  },
  ".json"(module, file) {
    const text = withoutMark(fs.readFileSync(file, "utf8"));
    try {
      module.exports = JSON.parse(text);
    } catch (error) {
      error.message = `${file}: ${error.message}`;
      throw error;
    }
  },
  ".node": (module, file) => process.dlopen(module, file),
};

Object.assign(Module, {
  _cache: Object.create(null),
  _pathCache: Object.create(null),
  _extensions: extensions,
  _load: loadModule,
  _resolveFilename: resolveFilename,
  _nodeModulePaths: (folder) => moduleFolders(path.resolve(folder)),
  _findPath(request, folders) {
    const found = search(request, folders ?? [], Object.keys(Module._extensions), conditionsFor("require"));
    return found ? realFile(found) : false;
  },
  _resolveLookupPaths(request, parent) {
    if (builtinName(request)) return null;
    if (isPath(request) && !request.startsWith("/")) return [parent?.filename ? path.dirname(parent.filename) : "."];
    return [...(parent?.paths ?? []), ...Module.globalPaths];
  },
  _initPaths() {
    const listed = process.env.NODE_PATH?.split(":").filter(Boolean) ?? [];
    Module.globalPaths = listed.map((folder) => path.resolve(folder));
  },
  _preloadModules(requests) {
    for (const request of requests) moduleAt(path.resolve("[preload]"), "internal/preload").require(request);
  },
  globalPaths: [],
});
hide(Module, "wrap", wrap);
hide(Module, "wrapper", [...WRAPPER]);

module.exports = { Module, makeRequire, moduleAt, compileFile, unlessModule, withoutMark, settings };
