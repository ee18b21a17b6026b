// There is no terminal for a prompt.
const { refusals } = require("internal/errors");

module.exports = refusals("repl", "start REPLServer");
