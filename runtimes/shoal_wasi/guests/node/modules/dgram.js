// There is no UDP.
const { refusals } = require("internal/errors");

module.exports = refusals("dgram", "createSocket Socket");
