// `async_hooks`. The engine does not tell of each resource's life, so hooks are refused when they are enabled.
const { EventEmitterAsyncResource, ...resources } = require("internal/async_resources");
const { refusals } = require("internal/errors");

function createHook() {
  const hook = { ...refusals("AsyncHook", "enable", "use AsyncLocalStorage"), disable: () => hook };
  return hook;
}

module.exports = { ...resources, createHook };
