// `module`: the class of CommonJS modules, and what else a program can ask of the loaders.
const path = require("path");
const { fileURLToPath } = require("url");
const { builtinName, names } = require("internal/builtins");
const { defineLazily, from } = require("internal/define");
const { invalidValue } = require("internal/errors");
const { Module, makeRequire, moduleAt } = require("internal/loading/commonjs");
const { syncBuiltinESMExports } = require("internal/loading/es_modules");

function createRequire(place) {
  const file = String(place).startsWith("file:") ? fileURLToPath(String(place)) : place;
  if (typeof file !== "string" || !path.isAbsolute(file))
    throw invalidValue("filename", place, "must be a file URL object, file URL string, or absolute path string");
  return makeRequire(moduleAt(file.endsWith("/") ? `${file}noop.js` : file));
}

module.exports = Object.assign(Module, {
  Module,
  createRequire,
  builtinModules: [...names].filter(builtinName),
  isBuiltin: (name) => typeof name === "string" && builtinName(name) !== undefined,
  runMain: (file = process.argv[1]) => require("internal/main").runMain(file),
  register: (...args) => require("internal/loading/loaders").register(...args),
  findSourceMap: (file) => require("internal/loading/source_maps").findSourceMap(file),
  syncBuiltinESMExports,
});
defineLazily(Module, from("internal/loading/source_maps", "SourceMap"));
