// The built-in modules, by name. boot.js fills it.
module.exports = new Map();
