// The engine has no inspector. Tools load this module to ask whether one is attached.
const { refusals } = require("internal/errors");

module.exports = {
  url: () => undefined,
  close() {},
  ...refusals("inspector", "Session open waitForDebugger", "the engine is QuickJS"),
};
