// Loads the Node-style layer, once, before the warm image is saved. vendor/glue/js/main.c calls the hooks that it returns.
(function (native) {
  "use strict";
  const ROOT = "/usr/lib/node";
  const READ_ONLY = 0x04000000;
  const scratch = new Uint8Array(1 << 16);
  const loaded = new Map();

  function readSource(path) {
    const fd = native.open(path, READ_ONLY, 0);
    const size = native.read(fd, scratch);
    native.close(fd);
    if (size < 0 || size === scratch.length) throw new Error(`cannot read ${path}`);
    return native.decodeUtf8(scratch.subarray(0, size));
  }

  // "internal/loop" is internal/loop.js, and "fs/promises" is modules/fs.promises.js.
  function require(name) {
    if (!loaded.has(name)) {
      const module = { exports: {} };
      loaded.set(name, module);
      const source = readSource(
        `${ROOT}/${name.startsWith("internal/") ? name : "modules/" + name.replace("/", ".")}.js`,
      );
      const wrapped = `(function (module, require, native) { "use strict"; ${source}\n})`;
      native.evaluate(wrapped, `node:${name}`, false, false)(module, require, native);
    }
    return loaded.get(name).exports;
  }

  const listing = native.decodeUtf8(scratch.subarray(0, native.listdir(`${ROOT}/modules`, scratch)));
  const names = listing
    .split("\0")
    .filter(Boolean)
    .map((file) => file.slice(0, -3).replace(".", "/"));
  const builtins = require("internal/builtins");
  for (const name of names) builtins.set(name, undefined);
  require("internal/globals");
  for (const name of names) builtins.set(name, require(name));
  return require("internal/main");
});
