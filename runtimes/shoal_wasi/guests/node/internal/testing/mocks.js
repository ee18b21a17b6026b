// The `mock` of `node:test`: functions and methods. internal/testing/mock_timers.js has the clock.
const { invalidValue } = require("internal/errors");

function mockOf(original, implementation, { times = Infinity } = {}, undo = () => {}) {
  const [calls, onlyOnce] = [[], new Map()];
  function invoke(self, args, target) {
    const chosen = onlyOnce.get(calls.length) ?? implementation;
    const call = { arguments: args, error: undefined, result: undefined, stack: new Error(), target, this: self };
    onlyOnce.delete(calls.length);
    try {
      call.result = target ? (call.this = Reflect.construct(chosen, args, target)) : Reflect.apply(chosen, self, args);
      return call.result;
    } catch (error) {
      throw (call.error = error);
    } finally {
      if (calls.push(call) >= times) mock.restore();
    }
  }
  const mock = {
    get calls() {
      return [...calls];
    },
    callCount: () => calls.length,
    resetCalls: () => void calls.splice(0),
    mockImplementation: (replacement) => void (implementation = replacement),
    mockImplementationOnce: (replacement, index = calls.length) => void onlyOnce.set(index, replacement),
    restore: () => undo((implementation = original)),
  };
  return new Proxy(original, {
    apply: (target, self, args) => invoke(self, args, undefined),
    construct: (target, args, newTarget) => invoke(undefined, args, newTarget),
    get: (target, key, receiver) => (key === "mock" ? mock : Reflect.get(target, key, receiver)),
  });
}

function descriptorOf(object, name) {
  return object && (Object.getOwnPropertyDescriptor(object, name) ?? descriptorOf(Object.getPrototypeOf(object), name));
}

class MockTracker {
  #mocks = [];
  #timers;

  get timers() {
    return (this.#timers ??= new (require("internal/testing/mock_timers").MockTimers)());
  }

  #keep(mocked) {
    this.#mocks.push(mocked.mock);
    return mocked;
  }

  fn(...args) {
    const [original = function () {}, implementation = original] = args.map((each) =>
      typeof each === "function" ? each : undefined,
    );
    return this.#keep(
      mockOf(
        original,
        implementation,
        args.find((each) => typeof each === "object"),
      ),
    );
  }

  #replace(object, name, part, rest) {
    const descriptor = descriptorOf(object, name);
    const original = descriptor?.[part];
    if (typeof original !== "function") throw invalidValue("methodName", original, "must be a method");
    const wasOwn = Object.hasOwn(object, name);
    const undo = () => void (wasOwn ? Object.defineProperty(object, name, descriptor) : delete object[name]);
    const mocked = mockOf(
      original,
      typeof rest[0] === "function" ? rest[0] : original,
      rest.find((each) => typeof each === "object"),
      undo,
    );
    Object.defineProperty(object, name, { ...descriptor, configurable: true, [part]: mocked });
    return this.#keep(mocked);
  }

  method(object, name, ...rest) {
    return this.#replace(object, name, rest.at(-1)?.getter ? "get" : rest.at(-1)?.setter ? "set" : "value", rest);
  }

  getter(object, name, ...rest) {
    return this.#replace(object, name, "get", rest);
  }

  setter(object, name, ...rest) {
    return this.#replace(object, name, "set", rest);
  }

  restoreAll() {
    for (const mock of this.#mocks.toReversed()) mock.restore();
  }

  reset() {
    this.restoreAll();
    this.#mocks = [];
    this.#timers?.reset();
  }
}

module.exports = { MockTracker };
