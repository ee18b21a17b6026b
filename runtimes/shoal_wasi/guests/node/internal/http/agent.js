// Hands connections to requests, and keeps those that can be used again.
const EventEmitter = require("events");
const net = require("net");
const { extend } = require("internal/define");

function Agent(options = {}) {
  if (!(this instanceof Agent)) return new Agent(options);
  EventEmitter.call(this);
  const {
    keepAlive = false,
    keepAliveMsecs = 1000,
    maxSockets = Agent.defaultMaxSockets,
    maxFreeSockets = 256,
  } = options;
  Object.assign(this, {
    defaultPort: 80,
    protocol: "http:",
    options: { ...options },
    keepAlive,
    keepAliveMsecs,
    maxSockets,
    maxFreeSockets,
  });
  Object.assign(this, {
    requests: Object.create(null),
    sockets: Object.create(null),
    freeSockets: Object.create(null),
  });
}
Agent.defaultMaxSockets = Infinity;

function remove(table, name, item) {
  if (table[name]) table[name] = table[name].filter((each) => each !== item);
  if (!table[name]?.length) delete table[name];
}

function serveWaiting(agent, name) {
  const next = agent.requests[name]?.[0];
  if (!next) return;
  remove(agent.requests, name, next);
  agent.addRequest(next, next._options);
}

function onFree(agent, socket, name) {
  remove(agent.sockets, name, socket);
  const isWanted =
    agent.requests[name] || (agent.keepAlive && (agent.freeSockets[name]?.length ?? 0) < agent.maxFreeSockets);
  if (!isWanted || !socket.writable || !agent.keepSocketAlive(socket)) return void socket.destroy();
  (agent.freeSockets[name] ??= []).push(socket.resume());
  return serveWaiting(agent, name);
}

function track(agent, socket, name) {
  (agent.sockets[name] ??= []).push(socket);
  const isFree = () => agent.freeSockets[name]?.includes(socket);
  socket.on("free", () => onFree(agent, socket, name));
  socket.on("timeout", () => isFree() && socket.destroy());
  socket.on("error", () => {}); // Its request reports it, if it has one.
  for (const event of ["close", "agentRemove"]) {
    socket.once(event, () => {
      for (const table of [agent.sockets, agent.freeSockets]) remove(table, name, socket);
      serveWaiting(agent, name);
    });
  }
}

extend(Agent, EventEmitter, {
  createConnection: (options) => net.connect(options),

  getName({ host = "localhost", port = "", localAddress = "", socketPath } = {}) {
    return `${host}:${port}:${localAddress}${socketPath ? `:${socketPath}` : ""}`;
  },

  addRequest(request, given) {
    const options = { ...given, ...this.options, path: given.socketPath };
    const name = this.getName(options);
    const free = this.freeSockets[name]?.findLast((socket) => socket.writable);
    if (free) {
      remove(this.freeSockets, name, free);
      (this.sockets[name] ??= []).push(free);
      this.reuseSocket(free, request);
      request.onSocket(free);
    } else if ((this.sockets[name]?.length ?? 0) < this.maxSockets) {
      this.createSocket(request, options, (error, socket) => request.onSocket(socket, error));
    } else {
      (this.requests[name] ??= []).push(request);
    }
  },

  createSocket(request, options, callback) {
    let isDone = false;
    const done = (error, socket) => {
      if (isDone) return;
      isDone = true;
      if (!error) track(this, socket, this.getName(options));
      callback(error, socket);
    };
    const socket = this.createConnection(options, done);
    if (socket) done(null, socket);
  },

  keepSocketAlive(socket) {
    socket.unref();
    socket.setTimeout(this.options.timeout ?? 0);
    return true;
  },

  reuseSocket(socket, request) {
    request.reusedSocket = true;
    socket.ref();
  },

  destroy() {
    for (const socket of [this.sockets, this.freeSockets].flatMap(Object.values).flat()) socket.destroy();
  },
});

module.exports = { Agent };
