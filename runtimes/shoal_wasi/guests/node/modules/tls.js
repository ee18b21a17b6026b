// TLS ends on the host, which checks the certificate itself. A client only asks the kernel's gateway for it.
const { extend } = require("internal/define");
const { coded, refusals, unavailable } = require("internal/errors");
const loop = require("internal/loop");
const { readAddress, socketError } = require("internal/net/calls");
const { Socket } = require("internal/net/socket");

const [REQUEST, AGREEMENT] = ["\x16TLS\n", "\x16OK!\n"];
const WHY = "TLS ends on the host";

function refuse() {
  this.destroy(unavailable("Starting TLS on an open socket", WHY));
}

function TLSSocket(socket, options) {
  Socket.call(this, options);
  // A package makes one over a stream as it loads, only to look at this field. So the refusal waits for a use.
  if (socket) Object.assign(this, { _handle: { _parentWrap: socket }, _read: refuse, _write: refuse, _writev: null });
  Object.assign(this, {
    encrypted: true,
    authorized: false,
    alpnProtocol: false,
    servername: options?.servername ?? null,
  });
}

extend(TLSSocket, Socket, {
  _connected(fd, ready) {
    native.write(fd, REQUEST);
    loop.watch(fd, loop.POLL_IN, () => {
      const answer = new Uint8Array(AGREEMENT.length);
      const size = native.read(fd, answer);
      if (size < 0) return this.destroy(socketError(size, "read", { fd }));
      if (native.decodeUtf8(answer) !== AGREEMENT)
        return this.destroy(coded(Error, "EPROTO", `The peer does not speak TLS: ${WHY}`));
      this.authorized = true;
      ready();
      return this.emit("secureConnect");
    });
  },
  getPeerCertificate: () => ({}),
  getProtocol: () => null,
});

function connect(...args) {
  const [address, callback] = readAddress(args);
  const options = { ...address, ...args.findLast((each) => typeof each === "object") };
  if (options.cert || options.pfx) throw unavailable("A client certificate", WHY);
  if (options.socket) throw unavailable("Starting TLS on an open socket", WHY);
  const socket = new TLSSocket(null, options);
  if (callback) socket.once("secureConnect", callback);
  return (options.timeout ? socket.setTimeout(options.timeout) : socket).connect(options);
}

module.exports = {
  TLSSocket,
  connect,
  rootCertificates: [],
  DEFAULT_MIN_VERSION: "TLSv1.2",
  DEFAULT_MAX_VERSION: "TLSv1.3",
  ...refusals("tls", "Server createServer createSecureContext getCiphers SecureContext checkServerIdentity", WHY),
};
