// The start of a worker, which is a node process of its own.
const path = require("path");
const { Channel } = require("internal/channel");
const { decode, encode } = require("internal/cloning");
const esModules = require("internal/loading/es_modules");
const { inspect } = require("internal/inspect");
const { settings } = require("internal/uncaught");
const { Link } = require("internal/workers/link");

const thread = { threadId: 0, environmentData: new Map() };

function cloneOrText(value) {
  try {
    return encode(value);
  } catch {
    return inspect(value);
  }
}

// An error keeps its name and its own fields, which a plain clone would drop.
function describeThrown(thrown) {
  const fields = native.kindOf(thrown) === "Error" ? Object.entries({ name: thrown.name, ...thrown }) : [];
  return { thrown: cloneOrText(thrown), fields: fields.map(([name, value]) => [name, cloneOrText(value)]) };
}

function start(runMain, runText) {
  let plan = null;
  const link = new Link(
    (...callbacks) => Channel.inherited("NODE_WORKER_CHANNEL", ...callbacks),
    false,
    (news) => (news.ended ? process.reallyExit(1) : (plan = news)),
  );
  const parentPort = link.portFor(0);
  while (!plan && link.channel.isOpen) link.channel.receive();
  if (!plan) process.reallyExit(1);
  const { tree, held } = link.fromWire(plan.data);
  const [workerData, environmentData] = decode(tree, held);
  Object.assign(thread, { threadId: plan.threadId, environmentData });
  Object.assign(require("worker_threads"), { isMainThread: false, threadId: plan.threadId, parentPort, workerData });
  Object.defineProperty(process, "pid", { value: plan.pid });
  process.argv.push(plan.isText ? "[worker eval]" : plan.source, ...plan.argv);
  settings.report = (thrown) => link.channel.send(describeThrown(thrown));
  link.onInterest();
  link.channel.send({ online: true });
  if (plan.isText) return runText(plan.source, "[worker eval]");
  if (path.isAbsolute(plan.source)) return runMain(plan.source);
  return require("internal/main").awaitProgram(esModules.importFrom(plan.source, plan.source));
}

module.exports = { start, thread };
