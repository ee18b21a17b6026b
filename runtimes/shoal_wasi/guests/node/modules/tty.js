// No descriptor is a terminal.
module.exports = { isatty: () => false };
