// The timers, which are also globals.
module.exports = require("internal/loop").timers;
