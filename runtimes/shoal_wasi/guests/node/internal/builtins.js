// The built-in modules. boot.js fills in their names.
const ONLY_WITH_PREFIX = ["test", "test/reporters"];
const names = new Set();
// The few of Node's internals that `process.binding` gives.
const bindings = { __proto__: null };

// The module that a specifier names, without its "node:", or `undefined`.
function builtinName(specifier) {
  if (specifier.startsWith("node:")) return names.has(specifier.slice(5)) ? specifier.slice(5) : undefined;
  return names.has(specifier) && !ONLY_WITH_PREFIX.includes(specifier) ? specifier : undefined;
}

module.exports = { names, bindings, builtinName, loadBuiltin: require };
