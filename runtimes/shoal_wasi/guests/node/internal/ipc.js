// `send` and `disconnect`, on a forked child and on its own `process`.
const { Channel } = require("internal/channel");
const { coded, unavailable } = require("internal/errors");
const { nextTick } = require("internal/loop");

// `open` makes the channel from the two callbacks. Returns it.
function attach(target, open, serialization) {
  const cloning = serialization === "advanced" && require("internal/cloning");
  const early = []; // messages that came before anybody listened
  const deliver = (message) =>
    target.listenerCount("message") ? target.emit("message", message, undefined) : early.push(message);
  const channel = open(
    (message) => nextTick(deliver, cloning ? cloning.decode(message) : message),
    () => {
      Object.assign(target, { connected: false, channel: null });
      target.emit("disconnect");
    },
  );
  target.on(
    "newListener",
    (name) => name === "message" && early.splice(0).forEach((message) => nextTick(deliver, message)),
  );

  function send(message, ...rest) {
    const callback = rest.find((each) => typeof each === "function");
    if (message === undefined) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "message" argument must be specified');
    if (rest[0] && rest[0] !== callback) throw unavailable("Sending a handle to another process");
    if (!target.connected) {
      nextTick(
        callback ?? ((error) => target.emit("error", error)),
        coded(Error, "ERR_IPC_CHANNEL_CLOSED", "Channel closed"),
      );
      return false;
    }
    channel.send(cloning ? cloning.encode(message, { keepsBuffers: true }) : message);
    if (callback) nextTick(callback, null);
    return true;
  }
  function disconnect() {
    if (!target.connected)
      return void target.emit("error", coded(Error, "ERR_IPC_DISCONNECTED", "IPC channel is already disconnected"));
    target.connected = false;
    return channel.close();
  }
  const control = { ref: () => channel.setReferenced(true), unref: () => channel.setReferenced(false) };
  Object.assign(target, { connected: true, send, disconnect, channel: control });
  return channel;
}

// The channel keeps a child alive only while it listens.
function connectToParent() {
  const serialization = process.env.NODE_CHANNEL_SERIALIZATION_MODE;
  delete process.env.NODE_CHANNEL_SERIALIZATION_MODE;
  const channel = attach(process, (...callbacks) => Channel.inherited("NODE_CHANNEL_FD", ...callbacks), serialization);
  const update = () =>
    channel.setReferenced(process.listenerCount("message") + process.listenerCount("disconnect") > 0);
  channel.setReferenced(false);
  process.on("newListener", (name) => (name === "message" || name === "disconnect") && channel.setReferenced(true));
  process.on("removeListener", (name) => (name === "message" || name === "disconnect") && update());
}

function connectToChild(child, [output, input], serialization) {
  return attach(child, (...callbacks) => new Channel(input, output, ...callbacks), serialization);
}

module.exports = { connectToParent, connectToChild };
