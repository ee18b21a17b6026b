// Each program is a primary with no workers, since processes cannot share a listening socket.
const { refusals } = require("internal/errors");

module.exports = Object.assign(
  new (require("events"))(),
  { isPrimary: true, isMaster: true, isWorker: false, workers: {}, settings: {} },
  refusals("cluster", "fork setupPrimary setupMaster"),
);
