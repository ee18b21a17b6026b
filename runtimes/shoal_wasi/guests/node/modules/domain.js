// Domains: an uncaught error goes to the domain in which its chain of callbacks began.
const EventEmitter = require("events");
const { AsyncLocalStorage } = require("internal/async_resources");
const { hooks } = require("internal/loop");

const current = new AsyncLocalStorage();

class Domain extends EventEmitter {
  #forward = (error) => this.emit("error", error);
  #outer;
  members = [];

  // The context is left as it is if `work` throws, so that the error is known to be this domain's.
  run(work, ...args) {
    this.enter();
    const result = work.apply(this, args);
    this.exit();
    return result;
  }

  enter() {
    this.#outer = current.getStore();
    current.enterWith(this);
  }

  exit() {
    current.enterWith(this.#outer);
  }

  bind(work) {
    return (...args) => this.run(work, ...args);
  }

  intercept(work) {
    return (error, ...args) => (error ? this.#forward(error) : this.run(work, ...args));
  }

  add(emitter) {
    this.members.push(emitter.on("error", this.#forward));
  }

  remove(emitter) {
    this.members = this.members.filter((member) => member !== emitter.removeListener("error", this.#forward));
  }
}

const { uncaught } = hooks;
hooks.uncaught = (error) =>
  current.getStore()?.listenerCount("error") ? current.getStore().emit("error", error) : uncaught(error);

const create = () => new Domain();
module.exports = {
  Domain,
  create,
  createDomain: create,
  get active() {
    return current.getStore() ?? null;
  },
};
