// The kernel's sockets, none of which blocks, and their errors in Node's words.
const { stopBlocking } = require("internal/descriptors");
const { SYSTEM_ERRORS, check, coded } = require("internal/errors");

const FAMILIES = { 0: 1, 4: 2, 6: 10 }; // Linux's number for each version of IP, where 0 is a Unix socket
const STREAM = 1;
const NO_NAME = -3008;
const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);
const scratch = new Uint8Array(4096);

const isIPv4 = (text) => IPV4.test(text);

function isIPv6(given) {
  const text = String(given)
    .replace(/%[\w.:-]+$/, "")
    .replace(/(?<=:)[^:]*\.[^:]*$/, (tail) => (isIPv4(tail) ? "0:0" : "x"));
  const halves = text.split("::").map((half) => (half ? half.split(":") : []));
  const groups = halves.flat();
  const fits = halves.length === 2 ? groups.length < 8 : halves.length === 1 && groups.length === 8;
  return fits && groups.every((group) => /^[0-9a-f]{1,4}$/i.test(group));
}

const isIP = (text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0);
const textOf = (size) => native.decodeUtf8(scratch.subarray(0, Math.max(size, 0)));

function openSocket(version) {
  const fd = check(native.socket(FAMILIES[version], STREAM), "socket");
  stopBlocking(fd);
  return fd;
}

// { address, family, port }, or {} for a Unix socket or one that is not connected.
function addressOf(fd, ofPeer) {
  const [port, address] = textOf(native.socket_address(fd, Number(ofPeer), scratch)).split(" ");
  return isIP(address) ? { address, family: `IPv${isIP(address)}`, port: Number(port) } : {};
}

// The kernel may add a reason, such as the policy's.
function socketError(result, syscall, { fd, address, port }) {
  const [code, text] = SYSTEM_ERRORS[-result] ?? ["UNKNOWN", "unknown error"];
  const place = address === undefined ? "" : ` ${address}${port > 0 ? `:${port}` : ""}`;
  const reason = fd === undefined ? "" : textOf(native.socket_explain(fd, scratch));
  const message = `${syscall} ${code}${syscall === "listen" ? `: ${text}` : ""}${place}${reason && ` (${reason})`}`;
  return Object.assign(
    new Error(message),
    { errno: result, code, syscall },
    place && { address },
    port > 0 && { port },
  );
}

// Gives [{ address, family }], with IPv4 first.
function resolveName(hostname) {
  if (isIP(hostname)) return [{ address: hostname, family: isIP(hostname) }];
  const answer = textOf(native.resolve(hostname, scratch));
  if (answer && !answer.startsWith("!"))
    return answer
      .split(" ")
      .map((address) => ({ address, family: isIP(address) }))
      .sort((a, b) => a.family - b.family);
  throw nameError(hostname, /not known/.test(answer) ? "" : answer.slice(1));
}

function nameError(hostname, reason) {
  const details = { errno: NO_NAME, code: "ENOTFOUND", syscall: "getaddrinfo", hostname };
  return Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}${reason ? ` (${reason})` : ""}`), details);
}

function checkPort(port) {
  if (String(port).trim() !== "" && Number.isInteger(Number(port)) && port >= 0 && port < 65536) return Number(port);
  throw coded(RangeError, "ERR_SOCKET_BAD_PORT", `Port should be >= 0 and < 65536. Received ${port}.`);
}

// The arguments of `connect` and `listen`, as [options, callback].
function readAddress(args) {
  const callback = args.findLast((each) => typeof each === "function");
  const [first, host] = args.filter((each) => each !== callback);
  if (Object(first) === first) return [first, callback];
  if (typeof first === "string" && !(Number(first) >= 0)) return [{ path: first }, callback];
  return [{ port: first, ...(typeof host === "string" && { host }) }, callback];
}

module.exports = {
  isIP,
  isIPv4,
  isIPv6,
  openSocket,
  addressOf,
  socketError,
  resolveName,
  nameError,
  checkPort,
  readAddress,
};
