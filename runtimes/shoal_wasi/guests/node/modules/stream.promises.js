// `pipeline` and `finished`, as promises.
module.exports = require("stream").promises;
