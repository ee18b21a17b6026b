// The constants of `os` and `fs`, in one object.
const { errno, signals } = require("os").constants;

module.exports = { ...errno, ...signals, ...require("fs").constants };
