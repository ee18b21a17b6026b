// Workers. Each is another node process, so they run in parallel and share no memory.
const EventEmitter = require("events");
const path = require("path");
const { spawn } = require("child_process");
const { fileURLToPath } = require("url");
const { Channel } = require("internal/channel");
const { inheritedOptions } = require("internal/children");
const { decode, detach } = require("internal/cloning");
const { hide } = require("internal/define");
const { coded, refusals } = require("internal/errors");
const { timers } = require("internal/loop");
const { BroadcastChannel, MessageChannel, MessagePort, ends, pack, receiveMessageOnPort } = require("internal/ports");
const { thread } = require("internal/workers/inside");
const { Link, checkCanCross } = require("internal/workers/link");

const SHARE_ENV = Symbol.for("nodejs.worker_threads.SHARE_ENV");
const TERMINATED = 1;
const living = new Set();
let lastThreadId = 0;

// Workers end with their parent, as threads would.
process._beforeEnding.push(() => living.forEach((child) => child.kill("SIGKILL")));

function sourceOf(given) {
  if (typeof given !== "string") return given.protocol === "file:" ? fileURLToPath(given) : given.href;
  if (/^(\/|\.\.?\/)/.test(given)) return path.resolve(given);
  const message = `The worker script or module filename must be an absolute path or a relative path starting with './' or '../'. Received "${given}"`;
  throw coded(TypeError, "ERR_WORKER_PATH", message);
}

function revive({ thrown, fields }) {
  const error = decode(thrown);
  for (const [name, tree] of fields) name === "name" ? hide(error, name, decode(tree)) : (error[name] = decode(tree));
  return error;
}

class Worker extends EventEmitter {
  #child;
  #link;
  #port;
  #exit = Promise.withResolvers();
  threadId = thread.threadId * 1000 + ++lastThreadId;
  resourceLimits = {};

  constructor(given, options = {}) {
    super();
    const { argv = [], env, execArgv = inheritedOptions(), transferList = [] } = options;
    const source = options.eval ? String(given) : sourceOf(given);
    const data = pack([options.workerData, thread.environmentData], transferList);
    checkCanCross(data);
    detach(transferList);

    const child = (this.#child = spawn(process.execPath, execArgv, {
      env: { ...(env && env !== SHARE_ENV ? env : process.env), NODE_WORKER_CHANNEL: "3:4" },
      stdio: [options.stdin ? "pipe" : "ignore", "pipe", "pipe", "raw-input", "raw-output"],
    }));
    child.on("error", (error) => this.emit("error", error));
    living.add(child);
    Object.assign(this, { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr });
    for (const name of ["stdout", "stderr"])
      if (!options[name]) child[name].on("data", (chunk) => process[name].write(chunk));

    const [output, input] = child._descriptors.slice(3);
    const open = (...callbacks) => new Channel(input, output, ...callbacks);
    this.#link = new Link(open, true, (news) => timers.setImmediate(() => this.#hear(news)));
    this.#port = this.#link.portFor(0).on("message", (value) => this.emit("message", value));
    const plan = {
      source,
      isText: Boolean(options.eval),
      argv: argv.map(String),
      threadId: this.threadId,
      pid: process.pid,
    };
    this.#link.channel.send({ ...plan, data: this.#link.toWire(data) });
    child.on("close", (status) => {
      this.#link.channel.drain();
      timers.setImmediate(() => this.#exited(status ?? TERMINATED));
    });
  }

  #hear(news) {
    ends.get(this.#port).flush();
    if (news.online) this.emit("online");
    else if (news.fields) this.emit("error", revive(news));
  }

  #exited(status) {
    living.delete(this.#child);
    this.#link.channel.close();
    this.threadId = -1;
    this.#exit.resolve(status);
    this.emit("exit", status);
  }

  postMessage(value, transfers) {
    this.#port.postMessage(value, transfers);
  }

  terminate() {
    this.ref();
    this.#child.kill("SIGKILL");
    return this.#exit.promise;
  }

  #setReferenced(method) {
    for (const part of [this.#child, this.stdout, this.stderr]) part[method]();
    this.#link.channel.setReferenced(method === "ref");
  }

  ref() {
    this.#setReferenced("ref");
  }

  unref() {
    this.#setReferenced("unref");
  }
}

module.exports = {
  Worker,
  MessageChannel,
  MessagePort,
  BroadcastChannel,
  receiveMessageOnPort,
  SHARE_ENV,
  isMainThread: true,
  threadId: 0,
  parentPort: null,
  workerData: null,
  resourceLimits: {},
  getEnvironmentData: (key) => thread.environmentData.get(key),
  setEnvironmentData: (key, value) =>
    void (value === undefined ? thread.environmentData.delete(key) : thread.environmentData.set(key, value)),
  ...refusals("worker_threads", "markAsUntransferable moveMessagePortToContext postMessageToThread"),
};
