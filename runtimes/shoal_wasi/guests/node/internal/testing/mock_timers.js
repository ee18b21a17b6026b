// `mock.timers`: a clock that moves only when a test moves it.
const [timers, promises] = [require("timers"), require("timers/promises")];
const { AbortError, coded, invalidValue } = require("internal/errors");

const APIS = ["setTimeout", "setInterval", "setImmediate", "Date"];
const invalidState = (why) => coded(Error, "ERR_INVALID_STATE", `Invalid state: ${why}`);

class MockTimers {
  #now = 0;
  #pending = new Set();
  #undo = null;
  #lastId = 0;

  #add(callback, delay, args, interval) {
    const timer = { id: ++this.#lastId, callback, args, interval, runAt: this.#now + delay };
    Object.assign(timer, {
      ref: () => timer,
      unref: () => timer,
      hasRef: () => true,
      [Symbol.toPrimitive]: () => timer.id,
    });
    this.#pending.add(timer);
    return timer;
  }

  #sleep(delay, value, { signal } = {}) {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw new AbortError(signal);
      const timer = this.#add(resolve, delay, [value]);
      signal?.addEventListener("abort", () => this.#pending.delete(timer) && reject(new AbortError(signal)));
    });
  }

  #replace(objects, replacements) {
    for (const object of objects) {
      const originals = Object.fromEntries(Object.keys(replacements).map((name) => [name, object[name]]));
      this.#undo.push(() => Object.assign(object, originals));
      Object.assign(object, replacements);
    }
  }

  #mockDate() {
    const now = () => this.#now;
    return new Proxy(Date, {
      apply: (Real) => String(new Real(now())),
      construct: (Real, args, target) => Reflect.construct(Real, args.length ? args : [now()], target),
      get: (Real, key) => (key === "now" ? now : Real[key]),
    });
  }

  enable({ apis = APIS, now = 0 } = {}) {
    if (this.#undo) throw invalidState("MockTimers is already enabled!");
    const unknown = apis.find((api) => !APIS.includes(api));
    if (unknown) throw invalidValue("options.apis", unknown, `option ${unknown} is not supported`);
    [this.#now, this.#undo] = [Number(now), []];
    const clear = (timer) => this.#pending.forEach((each) => each.id === Number(timer) && this.#pending.delete(each));
    const sleep = (...args) => this.#sleep(...args);
    const mocks = {
      setTimeout: [(callback, delay = 0, ...args) => this.#add(callback, delay, args), sleep],
      setImmediate: [(callback, ...args) => this.#add(callback, -1, args), (...args) => sleep(-1, ...args)],
      setInterval: [
        (callback, delay = 1, ...args) => this.#add(callback, delay, args, Math.max(delay, 1)),
        async function* (...args) {
          for (;;) yield await sleep(...args);
        },
      ],
    };
    for (const api of apis.filter((each) => mocks[each])) {
      this.#replace([globalThis, timers], { [api]: mocks[api][0], [api.replace("set", "clear")]: clear });
      this.#replace([promises], { [api]: mocks[api][1] });
    }
    if (apis.includes("Date")) this.#replace([globalThis], { Date: this.#mockDate() });
  }

  tick(milliseconds = 1) {
    this.setTime(this.#now + milliseconds);
    const next = () =>
      [...this.#pending].filter(({ runAt }) => runAt <= this.#now).sort((a, b) => a.runAt - b.runAt)[0];
    for (let timer; (timer = next()); timer.callback(...timer.args)) {
      if (timer.interval) timer.runAt += timer.interval;
      else this.#pending.delete(timer);
    }
  }

  runAll() {
    this.tick(Math.max(0, ...[...this.#pending].map(({ runAt }) => runAt - this.#now)));
  }

  setTime(time) {
    if (!this.#undo) throw invalidState("You should enable MockTimers first by calling the .enable function");
    this.#now = time;
  }

  reset() {
    for (const undo of this.#undo ?? []) undo();
    this.#undo = null;
    this.#pending.clear();
  }

  [Symbol.dispose]() {
    this.reset();
  }
}

module.exports = { MockTimers };
