// Carries the messages of any number of ports between a worker and its parent, over one channel.
const { refusal } = require("internal/cloning");
const { BroadcastChannel, CLOSED, MessagePort, broadcast, ends, relays } = require("internal/ports");

function checkCanCross({ held }) {
  if (held.some((item) => !ends.has(item)))
    throw refusal(
      "A SharedArrayBuffer cannot be sent to another thread in this sandbox, where threads share no memory.",
    );
}

class Link {
  #local = new Map(); // by number, the end on this side of each pair of ports that the channel joins
  #nextNumber;

  // `open` makes the channel from its two callbacks. `onNews` gets whatever is not for a port.
  constructor(open, isParent, onNews) {
    this.#nextNumber = isParent ? 1 : 2;
    this.isParent = isParent;
    this.onNews = onNews;
    this.channel = open(
      (message) => this.#receive(message),
      () => this.#ended(),
    );
    relays.add(this);
  }

  // Makes `end`'s messages go to the other side.
  #join(end, number) {
    this.#local.set(number, end);
    end.other = {
      check: checkCanCross,
      accept: (message) =>
        this.channel.send(message === CLOSED ? { port: number } : { port: number, ...this.toWire(message) }),
      onInterest: () => this.onInterest(),
      drain: () => this.channel.drain(),
    };
  }

  portFor(number) {
    const port = new MessagePort();
    this.#join(ends.get(port), number);
    return port;
  }

  // A port that leaves has its place taken by the channel. What was waiting for it follows it.
  toWire({ tree, held }) {
    const ports = held.map((port) => {
      const [leaving, number] = [ends.get(port), (this.#nextNumber += 2)];
      const staying = leaving.other;
      const waiting = leaving.queue.splice(0).map((message) => (message === CLOSED ? {} : this.toWire(message)));
      const relay = { accept: (message) => staying?.accept(message) };
      this.#join(ends.has(staying?.port) ? staying : relay, number);
      if (relay.other) leaving.accept = relay.other.accept;
      leaving.isClosed = true;
      return { number, waiting };
    });
    return { tree, ports };
  }

  fromWire({ tree, ports }) {
    if (!ports) return CLOSED;
    const held = ports.map(({ number, waiting }) => {
      const port = this.portFor(number);
      for (const message of waiting) ends.get(port).accept(this.fromWire(message));
      return port;
    });
    return { tree, held };
  }

  #receive(message) {
    if ("port" in message) this.#local.get(message.port)?.accept(this.fromWire(message));
    else if ("broadcast" in message) broadcast(message.broadcast, message.tree, this);
    else this.onNews(message);
  }

  broadcast(name, tree) {
    this.channel.send({ broadcast: name, tree });
  }

  // A worker lives for as long as one of its ports is listened to. Its parent's side is up to `Worker`.
  onInterest() {
    if (this.isParent) return;
    this.channel.setReferenced(BroadcastChannel.isAwaited || [...this.#local.values()].some((end) => end.keepsAlive));
  }

  #ended() {
    relays.delete(this);
    for (const end of this.#local.values()) if (!end.isClosed) end.accept(CLOSED);
    this.onNews({ ended: true });
  }
}

module.exports = { Link, checkCanCross };
