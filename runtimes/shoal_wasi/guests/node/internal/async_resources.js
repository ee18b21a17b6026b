// What follows a chain of callbacks and promises. The context is a Map, never changed, from each storage to its store.
const EventEmitter = require("events");
const { requireType } = require("internal/errors");

const { asyncContext, swapAsyncContext } = native;
const RESOURCE = Symbol("resource");
let lastId = 1;

function within(context, work, self, args) {
  const outer = swapAsyncContext(context);
  try {
    return Reflect.apply(work, self, args);
  } finally {
    swapAsyncContext(outer);
  }
}

const contextWith = (key, value) => new Map(asyncContext()).set(key, value);

class AsyncResource {
  #context = contextWith(RESOURCE, this);
  #id = ++lastId;
  #triggerId = executionAsyncId();

  constructor(type) {
    requireType("type", "string", type);
  }

  static bind(work, type, self) {
    return new AsyncResource(type ?? (work.name || "bound-anonymous-fn")).bind(work, self);
  }

  runInAsyncScope(work, self, ...args) {
    return within(this.#context, work, self, args);
  }

  bind(work, self) {
    const context = this.#context;
    function bound(...args) {
      return within(context, work, self ?? this, args);
    }
    return Object.defineProperty(bound, "length", { value: requireType("fn", "function", work).length });
  }

  asyncId() {
    return this.#id;
  }

  triggerAsyncId() {
    return this.#triggerId;
  }

  emitDestroy() {
    return this;
  }
}

class AsyncLocalStorage {
  #key = {};

  static bind(work) {
    return AsyncResource.bind(work);
  }

  static snapshot() {
    return AsyncResource.bind((work, ...args) => work(...args));
  }

  getStore() {
    return asyncContext()?.get(this.#key);
  }

  run(store, work, ...args) {
    return within(contextWith(this.#key, store), work, null, args);
  }

  exit(work, ...args) {
    return this.run(undefined, work, ...args);
  }

  enterWith(store) {
    swapAsyncContext(contextWith(this.#key, store));
  }

  disable() {
    this.#key = {};
  }
}

class EventEmitterAsyncResource extends EventEmitter {
  constructor(options) {
    super(options);
    this.asyncResource = new AsyncResource(options?.name ?? new.target.name);
  }

  emit(...args) {
    return this.asyncResource.runInAsyncScope(super.emit, this, ...args);
  }

  emitDestroy() {}
}

const topResource = {};
const executionAsyncResource = () => asyncContext()?.get(RESOURCE) ?? topResource;
const executionAsyncId = () => executionAsyncResource().asyncId?.() ?? 1;
const triggerAsyncId = () => executionAsyncResource().triggerAsyncId?.() ?? 0;

module.exports = {
  AsyncResource,
  AsyncLocalStorage,
  EventEmitterAsyncResource,
  executionAsyncResource,
  executionAsyncId,
  triggerAsyncId,
};
