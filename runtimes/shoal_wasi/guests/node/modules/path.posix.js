// The same as `path`.
module.exports = require("path");
