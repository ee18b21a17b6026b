// As `inspector`.
module.exports = require("inspector");
