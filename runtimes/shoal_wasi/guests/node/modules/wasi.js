// A WASI program is run as a command, not from JavaScript.
const { refusals } = require("internal/errors");

module.exports = refusals("wasi", "WASI", "run the file as a command, under Policy(wasm=True)");
