// Message ports. A message is { tree, held }, as internal/cloning makes them.
const EventEmitter = require("events");
const { decode, detach, encode } = require("internal/cloning");
const { coded } = require("internal/errors");
const { Event } = require("internal/event_target");
const loop = require("internal/loop");

const CLOSED = Symbol("closed");
const ends = new WeakMap();

// One end of a channel, apart from the object that a program holds. `other` has `accept` and `check`.
class End {
  other = null;
  queue = [];
  isStarted = false;
  isReferenced = true;
  isClosed = false;
  #isScheduled = false;

  constructor(port) {
    this.port = port;
    this.context = native.asyncContext();
  }

  get keepsAlive() {
    return this.isReferenced && !this.isClosed && this.port.listenerCount("message") > 0;
  }

  // Throws if the message could not reach this end.
  check() {}

  accept(message) {
    this.queue.push(message);
    this.schedule();
  }

  schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    loop.timers.setImmediate(() => this.flush());
  }

  flush() {
    this.#isScheduled = false;
    while (this.queue.length && (this.isStarted || this.queue.includes(CLOSED))) {
      const message = this.queue.shift();
      const emit = () =>
        message === CLOSED ? this.closed() : this.port.emit("message", decode(message.tree, message.held));
      loop.turn(emit, [], undefined, this.context);
    }
  }

  closed() {
    this.isClosed = true;
    this.other?.onInterest?.();
    this.port.emit("close");
  }
}

class MessageEvent extends Event {
  constructor(type, options = {}) {
    super(type, options);
    const { data = null, origin = "", lastEventId = "", source = null, ports = [] } = options;
    Object.assign(this, { data, origin, lastEventId, source, ports });
  }
}

// Listeners of the browser's kind, which get an event where Node's get the data.
class Receiver extends EventEmitter {
  #wrappers = new Map();
  #handler = null;

  addEventListener(type, listener, options) {
    const wrapper = (data) =>
      (listener.handleEvent ?? listener).call(listener.handleEvent ? listener : this, new MessageEvent(type, { data }));
    this.#wrappers.set(listener, wrapper);
    this[options?.once ? "once" : "on"](type, wrapper);
  }

  removeEventListener(type, listener) {
    if (this.#wrappers.has(listener)) this.removeListener(type, this.#wrappers.get(listener));
  }

  get onmessage() {
    return this.#handler;
  }

  set onmessage(handler) {
    this.removeEventListener("message", this.#handler);
    if ((this.#handler = handler)) this.addEventListener("message", handler);
  }
}

class MessagePort extends Receiver {
  constructor() {
    super();
    const end = new End(this);
    ends.set(this, end);
    const noteInterest = (name) => name === "message" && loop.nextTick(() => end.other?.onInterest?.());
    this.on("newListener", (name) => name === "message" && noteInterest(name, this.start()));
    this.on("removeListener", noteInterest);
  }

  start() {
    ends.get(this).isStarted = true;
    ends.get(this).schedule();
  }

  postMessage(value, given) {
    const { other, isClosed } = ends.get(this);
    const message = pack(value, given?.transfer ?? given ?? []);
    other?.check(message);
    detach(given?.transfer ?? given);
    if (!isClosed) other?.accept(message);
  }

  close(callback) {
    const end = ends.get(this);
    if (callback) this.once("close", callback);
    if (end.isClosed) return;
    end.isClosed = true;
    end.other?.accept(CLOSED);
    end.queue = [];
    end.accept(CLOSED);
  }

  #setReferenced(isReferenced) {
    ends.get(this).isReferenced = isReferenced;
    ends.get(this).other?.onInterest?.();
    return this;
  }

  ref() {
    return this.#setReferenced(true);
  }

  unref() {
    return this.#setReferenced(false);
  }

  hasRef() {
    return ends.get(this).keepsAlive;
  }
}

function pack(value, transfers) {
  const held = [];
  const tree = encode(value, { held, isPort: (item) => ends.has(item) });
  if (held.some((item) => ends.has(item) && !transfers.includes(item))) {
    const message = "Object that needs transfer was found in message but not listed in transferList";
    throw coded(TypeError, "ERR_MISSING_TRANSFERABLE_IN_TRANSFER_LIST", message);
  }
  return { tree, held };
}

class MessageChannel {
  port1 = new MessagePort();
  port2 = new MessagePort();

  constructor() {
    const [first, second] = [ends.get(this.port1), ends.get(this.port2)];
    [first.other, second.other] = [second, first];
  }
}

function receiveMessageOnPort(port) {
  const end = ends.get(port);
  end.other?.drain?.();
  const message = end.queue[0] === CLOSED ? undefined : end.queue.shift();
  return message && { message: decode(message.tree, message.held) };
}

const broadcasters = new Set();
// Each link to another thread is told of what is broadcast here.
const relays = new Set();

function broadcast(name, tree, origin) {
  for (const channel of broadcasters)
    if (channel !== origin && channel.name === name)
      loop.timers.setImmediate(() => broadcasters.has(channel) && channel.emit("message", decode(tree)));
  for (const relay of relays) if (relay !== origin) relay.broadcast(name, tree);
}

class BroadcastChannel extends Receiver {
  #isReferenced = true;

  constructor(name) {
    super();
    this.name = String(name);
    broadcasters.add(this);
    this.ref();
  }

  postMessage(value) {
    if (!broadcasters.has(this)) throw new DOMException("BroadcastChannel is closed.", "InvalidStateError");
    broadcast(this.name, encode(value), this);
  }

  #setReferenced(isReferenced) {
    this.#isReferenced = isReferenced;
    for (const relay of relays) relay.onInterest();
    return this;
  }

  close() {
    broadcasters.delete(this);
    this.unref();
  }

  ref() {
    return this.#setReferenced(true);
  }

  unref() {
    return this.#setReferenced(false);
  }

  static get isAwaited() {
    return [...broadcasters].some((channel) => channel.#isReferenced);
  }
}

module.exports = {
  MessagePort,
  MessageChannel,
  MessageEvent,
  BroadcastChannel,
  receiveMessageOnPort,
  pack,
  ends,
  CLOSED,
  relays,
  broadcast,
};
