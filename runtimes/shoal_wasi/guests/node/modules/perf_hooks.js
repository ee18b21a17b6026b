// The time since this run started.
const process = require("process");

const performance = {
  now: () => process.uptime() * 1000,
  get timeOrigin() {
    return Date.now() - this.now();
  },
};

module.exports = { performance };
