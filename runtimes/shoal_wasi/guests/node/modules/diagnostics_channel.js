// Named channels, on which libraries tell of their work. The built-in modules publish nothing.
const EVENTS = ["start", "end", "asyncStart", "asyncEnd", "error"];
const channels = new Map();

class Channel {
  #subscribers = [];
  #stores = new Map();

  constructor(name) {
    this.name = name;
  }

  get hasSubscribers() {
    return this.#subscribers.length + this.#stores.size > 0;
  }

  subscribe(subscriber) {
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  unsubscribe(subscriber) {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index >= 0;
  }

  publish(message) {
    for (const subscriber of this.#subscribers) subscriber(message, this.name);
  }

  bindStore(store, transform = (message) => message) {
    this.#stores.set(store, transform);
  }

  unbindStore(store) {
    return this.#stores.delete(store);
  }

  runStores(message, work, self, ...args) {
    const innermost = () => (this.publish(message), work.apply(self, args));
    return [...this.#stores].reduce(
      (inner, [store, transform]) =>
        () =>
          store.run(transform(message), inner),
      innermost,
    )();
  }
}

function channel(name) {
  if (!channels.has(name)) channels.set(name, new Channel(name));
  return channels.get(name);
}

class TracingChannel {
  constructor(given) {
    for (const event of EVENTS)
      this[event] = typeof given === "string" ? channel(`tracing:${given}:${event}`) : given[event];
  }

  get hasSubscribers() {
    return EVENTS.some((event) => this[event].hasSubscribers);
  }

  subscribe(subscribers) {
    for (const event of EVENTS) if (subscribers[event]) this[event].subscribe(subscribers[event]);
  }

  unsubscribe(subscribers) {
    return EVENTS.map((event) => !subscribers[event] || this[event].unsubscribe(subscribers[event])).every(Boolean);
  }

  #trace(context, work) {
    return this.start.runStores(context, () => {
      try {
        return work();
      } catch (error) {
        this.error.publish(Object.assign(context, { error }));
        throw error;
      } finally {
        this.end.publish(context);
      }
    });
  }

  #settled(context, outcome, work) {
    Object.assign(context, outcome);
    if ("error" in outcome) this.error.publish(context);
    try {
      return this.asyncStart.runStores(context, work);
    } finally {
      this.asyncEnd.publish(context);
    }
  }

  traceSync(work, context = {}, self, ...args) {
    return this.#trace(context, () => (context.result = work.apply(self, args)));
  }

  tracePromise(work, context = {}, self, ...args) {
    if (!this.hasSubscribers) return work.apply(self, args);
    return this.#trace(context, () =>
      Promise.resolve(work.apply(self, args)).then(
        (result) => this.#settled(context, { result }, () => result),
        (error) => this.#settled(context, { error }, () => Promise.reject(error)),
      ),
    );
  }

  traceCallback(work, position = -1, context = {}, self, ...args) {
    const callback = args.at(position);
    const traced = (error, ...results) =>
      this.#settled(context, error ? { error } : { result: results[0] }, () => callback(error, ...results));
    return this.#trace(context, () => work.apply(self, args.with(position, traced)));
  }
}

module.exports = {
  Channel,
  channel,
  hasSubscribers: (name) => channels.get(name)?.hasSubscribers ?? false,
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
  tracingChannel: (given) => new TracingChannel(given),
};
