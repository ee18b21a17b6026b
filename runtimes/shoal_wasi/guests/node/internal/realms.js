// What is added to the language's own globals, in the first realm and in each context of `vm`.
const { defineLazily, hide } = require("internal/define");
const { prepareErrors } = require("internal/stacks");

const LOCALE_METHODS = {
  Number: ["toLocaleString"],
  BigInt: ["toLocaleString"],
  String: ["localeCompare"],
  Date: ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"],
};

// For each context, the function by which the engine knows its realm.
const realms = new WeakMap();

function prepareRealm(globals) {
  prepareErrors(globals.Error);
  globals.Math.random = native.randomNumber;
  hide(globals, "Intl", require("internal/intl/global"));
  defineLazily(
    globals,
    { Atomics: () => require("internal/atomics"), WebAssembly: () => require("internal/wasm/interface") },
    false,
  );
  if (globals === globalThis) return;
  for (const name of ["atob", "btoa", "performance", "queueMicrotask", "DOMException"]) delete globals[name];
  for (const [type, methods] of Object.entries(LOCALE_METHODS))
    for (const name of methods) hide(globals[type].prototype, name, globalThis[type].prototype[name]);
}

module.exports = { prepareRealm, realms };
