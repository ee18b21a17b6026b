// Names, as the kernel resolves them. No name server can be reached.
const { refusals } = require("internal/errors");
const { timers } = require("internal/loop");
const { nameError, resolveName } = require("internal/net/calls");

const QUERIES =
  "Resolver lookupService resolveAny resolveCname resolveMx resolveNs resolveSrv resolveTxt reverse setServers";

function find(hostname, given) {
  const { family = 0, all } = typeof given === "object" ? given : { family: given };
  const version = Number(String(family).replace("IPv", ""));
  const found = resolveName(hostname).filter((entry) => !version || entry.family === version);
  if (!found.length) throw nameError(hostname);
  return all ? found : found[0];
}

const addressesOf = (family) => (hostname) => find(hostname, { family, all: true }).map(({ address }) => address);
const LOOKUPS = { lookup: find, resolve: addressesOf(4), resolve4: addressesOf(4), resolve6: addressesOf(6) };

const shared = {
  NOTFOUND: "ENOTFOUND",
  getDefaultResultOrder: () => "ipv4first",
  getServers: () => [],
  ...refusals("dns", QUERIES),
};
// IPv4 always comes first here, and the loopback network answers to both.
shared.setDefaultResultOrder = () => {};
const dns = { ...shared, ADDRCONFIG: 32, V4MAPPED: 8, ALL: 16, promises: { ...shared } };

for (const [name, work] of Object.entries(LOOKUPS)) {
  dns.promises[name] = async (...args) => work(...args);
  dns[name] = (...args) => {
    const callback = args.pop();
    const answer = (found) =>
      timers.setImmediate(callback, null, ...(Array.isArray(found) ? [found] : [found.address, found.family]));
    dns.promises[name](...args).then(answer, (error) => timers.setImmediate(callback, error));
  };
  dns[name][Symbol.for("nodejs.util.promisify.custom")] = dns.promises[name];
}

module.exports = dns;
