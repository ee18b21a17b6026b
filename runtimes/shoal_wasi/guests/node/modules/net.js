// TCP and Unix sockets, on the session's own network.
const { refusals } = require("internal/errors");
const { isIP, isIPv4, isIPv6, readAddress } = require("internal/net/calls");
const { Server } = require("internal/net/server");
const { Socket } = require("internal/net/socket");

function connect(...args) {
  const [options, callback] = readAddress(args);
  const socket = new Socket(options);
  return (options.timeout ? socket.setTimeout(options.timeout) : socket).connect(options, callback);
}

module.exports = {
  Socket,
  Stream: Socket,
  Server,
  connect,
  createConnection: connect,
  createServer: (options, listener) => new Server(options, listener),
  isIP,
  isIPv4,
  isIPv6,
  getDefaultAutoSelectFamily: () => false,
  getDefaultAutoSelectFamilyAttemptTimeout: () => 250,
  ...refusals("net", "BlockList SocketAddress"),
};
