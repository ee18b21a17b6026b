// The engine has no tracing.
const { refusals } = require("internal/errors");

module.exports = { getEnabledCategories: () => undefined, ...refusals("trace_events", "createTracing") };
