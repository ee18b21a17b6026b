// There is no WebAssembly inside JavaScript.
const { refusals } = require("internal/errors");

module.exports = refusals("wasi", "WASI");
