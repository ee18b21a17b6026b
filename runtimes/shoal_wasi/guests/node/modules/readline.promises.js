// `readline`, with `question` as a promise.
module.exports = require("readline").promises;
