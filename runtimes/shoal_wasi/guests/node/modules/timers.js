// The timers, which are also globals. This is a copy, so that replacing one leaves the layer's own alone.
module.exports = { ...require("internal/loop").timers, promises: require("timers/promises") };
