// `createRequire`, and the list of built-in modules.
const builtins = require("internal/builtins");
const { Module, makeRequire } = require("internal/loader");

function createRequire(place) {
  const file = String(place).startsWith("file:") ? require("url").fileURLToPath(place) : place;
  return makeRequire(new Module(file.endsWith("/") ? `${file}noop.js` : file));
}

module.exports = Object.assign(Module, {
  Module,
  createRequire,
  builtinModules: [...builtins.keys()],
  isBuiltin: (name) => builtins.has(name.replace(/^node:/, "")),
});
