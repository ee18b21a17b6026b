// Loads the Node-style layer, once, before the warm image is saved, and fills in the hooks that vendor/glue/js calls.
(function (native, hooks) {
  "use strict";
  const ROOT = "/usr/lib/node";
  const READ_ONLY = 0x04000000;
  // These are in the image. Any other module is compiled when a program first asks for it.
  const WARM = `assert assert/strict buffer child_process console crypto events fs fs/promises module os path perf_hooks
    querystring readline readline/promises stream stream/promises string_decoder timers timers/promises tty url util`;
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
      const file = name.startsWith("internal/") ? name : `modules/${name.replace("/", ".")}`;
      const wrapped = `(function (module, require, native) { "use strict";\n${readSource(`${ROOT}/${file}.js`)}\n})`;
      const body = native.evaluate(wrapped, `node:${name}`, 0);
      const module = { exports: {} };
      loaded.set(name, module);
      body(module, require, native);
    }
    return loaded.get(name).exports;
  }

  Object.assign(hooks, require("internal/stacks").hooks);
  const listing = native.decodeUtf8(scratch.subarray(0, native.listdir(`${ROOT}/modules`, scratch)));
  const { names } = require("internal/builtins");
  for (const file of listing.split("\0").filter(Boolean).sort()) names.add(file.slice(0, -3).replace(".", "/"));
  require("internal/globals");
  for (const name of WARM.split(/\s+/)) require(name);
  Object.assign(hooks, require("internal/main"));
});
