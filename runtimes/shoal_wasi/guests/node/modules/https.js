// HTTPS requests, which the host makes under the policy. There are no HTTPS servers.
const http = require("http");
const tls = require("tls");
const { extend } = require("internal/define");
const { refusals } = require("internal/errors");
const { clientOf } = require("internal/http/client");

function Agent(options) {
  if (!(this instanceof Agent)) return new Agent(options);
  http.Agent.call(this, options);
  Object.assign(this, { defaultPort: 443, protocol: "https:" });
}
extend(Agent, http.Agent, { createConnection: (options) => tls.connect(options) });

module.exports = {
  ...clientOf(module),
  Agent,
  globalAgent: new Agent({ keepAlive: true, timeout: 5000 }),
  ...refusals("https", "Server createServer", "TLS ends on the host"),
};
