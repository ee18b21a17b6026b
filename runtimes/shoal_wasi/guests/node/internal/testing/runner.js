// Runs the tests of `node:test` that this process declares, one at a time.
const { inspect } = require("internal/inspect");
const loop = require("internal/loop");
const { options: flags } = require("internal/options");
const { MockTracker } = require("internal/testing/mocks");

// Under `node --test`, each event goes to the parent as a line that starts with this.
const EVENT_MARK = "\0test ";
const { setImmediate, setTimeout } = loop.timers;
const patterns = flags["--test-name-pattern"].map(
  (text) => new RegExp(...(/^\/(.*)\/([a-z]*)$/s.exec(text)?.slice(1) ?? [text])),
);
const running = []; // for each step that is under way, the function that fails it
let reporter = null;

const cancellation = (message, failureType) => Object.assign(new Error(message), { failureType });

function describeFailure(error) {
  const fields = {
    failureType: error?.failureType ?? "testCodeFailure",
    error: error?.message ?? inspect(error),
    code: error?.code ?? "ERR_TEST_FAILURE",
  };
  if (error?.failureType)
    return {
      fields,
      isCancelled: error.failureType !== "subtestsFailed",
      text: error.failureType === "subtestsFailed" ? "" : inspect(error.message),
    };
  if (error?.name && error.name !== "Error") fields.name = error.name;
  for (const key of ["expected", "actual", "operator"])
    if (error?.operator && key in error)
      fields[key] = Object(error[key]) === error[key] ? inspect(error[key]) : error[key];
  const frames = String(error?.stack).match(/(?<=^ {4}at ).*/gm);
  return { fields: { ...fields, ...(frames && { stack: frames.join("\n") }) }, text: inspect(error) };
}

class Test {
  hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
  queue = Promise.resolve();
  children = [];
  errors = [];
  diagnostics = [];
  aborter = new AbortController();
  mock = new MockTracker();
  assertions = 0;

  constructor(parent, name, { skip, todo, only, timeout, plan }, body, isSuite) {
    Object.assign(this, { parent, name, body, isSuite, skip, todo, only, plan });
    this.timeout = timeout ?? parent?.timeout;
    this.depth = parent ? parent.depth + 1 : -1;
    this.runsOnlyMarked = parent ? false : flags["--test-only"];
  }

  // A suite's tests wait until it has been described; a test's subtests start as soon as the one before has ended.
  add(name, options, body, isSuite) {
    const child = new Test(this, name, options, body, isSuite);
    if (isSuite && !child.skip) child.describe();
    this.children.push(child);
    if (!this.isSuite) return (this.queue = this.queue.then(() => this.runBeforeHooks()).then(() => child.run()));
    return Promise.resolve();
  }

  describe() {
    const outer = current;
    current = this;
    try {
      this.queue = Promise.resolve(this.body?.call(this.context(), this.context()));
    } catch (error) {
      this.errors.push(error);
    }
    current = outer;
    this.runsOnlyMarked = flags["--test-only"] && this.children.some((child) => child.only);
  }

  context() {
    const counted = ([name, check]) => [name, (...args) => (this.assertions++, check(...args))];
    const checks = Object.entries(require("assert")).filter(([name]) => /^[a-z]/.test(name) && name !== "strict");
    const context = {
      name: this.name,
      mock: this.mock,
      signal: this.aborter.signal,
      assert: Object.fromEntries(checks.map(counted)),
    };
    context.fullName = this.lineage()
      .map((test) => test.name)
      .join(" > ");
    context.test = (...args) => (this.assertions++, this.add(...readArguments(args), false));
    context.diagnostic = (text) => void this.diagnostics.push(String(text));
    context.plan = (count) => void (this.plan = count);
    context.runOnly = (runsOnlyMarked) => void (this.runsOnlyMarked = flags["--test-only"] && runsOnlyMarked);
    for (const mark of ["skip", "todo"]) context[mark] = (reason) => void (this[mark] = reason ?? true);
    for (const kind of Object.keys(this.hooks)) context[kind] = (hook) => void this.hooks[kind].push(hook);
    return context;
  }

  lineage() {
    return this.parent ? [...this.parent.lineage(), this] : [];
  }

  inherited(kind) {
    return this.parent ? [...this.parent.inherited(kind), ...this.parent.hooks[kind]] : [];
  }

  async attempt(body, context) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const late = () => reject(cancellation(`test timed out after ${this.timeout}ms`, "testTimeoutFailure"));
    const timer = this.timeout < Infinity && setTimeout(late, this.timeout);
    running.push(reject);
    try {
      if (body.length > 1) body.call(context, context, (error) => (error ? reject(error) : resolve()));
      else Promise.resolve(body.call(context, context)).then(resolve, reject);
      await promise;
    } catch (error) {
      this.errors.push(error);
    }
    running.splice(running.indexOf(reject), 1);
    if (timer) timer.close();
  }

  async runBeforeHooks() {
    for (const hook of this.hooks.before.splice(0)) await this.attempt(hook, this.context());
  }

  async runChildren() {
    for (let child; (child = this.children.find((each) => !each.hasStarted)); await child.run()) {
      await this.runBeforeHooks();
      if (this.errors.length && this.parent)
        child.errors.push(cancellation("test did not finish before its parent and was cancelled", "cancelledByParent"));
    }
  }

  async runSteps() {
    const context = this.context();
    if (this.isSuite) {
      await this.attempt(() => this.queue, context);
      await this.runChildren();
    } else {
      for (const hook of this.inherited("beforeEach")) await this.attempt(hook, context);
      current = this;
      if (this.body && !this.errors.length) await this.attempt(this.body, context);
      await this.queue;
      current = this.parent.isSuite ? root : this.parent;
      if (this.plan !== undefined && this.plan !== this.assertions)
        this.errors.push(new Error(`plan expected ${this.plan} assertions but received ${this.assertions}`));
      for (const hook of this.inherited("afterEach").reverse()) await this.attempt(hook, context);
    }
    for (const hook of this.hooks.after) await this.attempt(hook, context);
    this.mock.reset();
    this.aborter.abort();
  }

  get isChosen() {
    const matches = (test) => patterns.some((pattern) => pattern.test(test.name));
    return !patterns.length || this.lineage().some(matches) || this.children.some((child) => child.isChosen);
  }

  async run() {
    const [started, { depth, name, isSuite }] = [loop.now(), this];
    this.hasStarted = true;
    if (!this.isChosen) this.skip = "test name does not match pattern";
    if (this.parent.runsOnlyMarked && !this.only && !this.runsOnlyMarked) this.skip = "'only' option not set";
    reporter.report({ type: "start", depth, name });
    if (!this.skip && !(this.errors.length && !isSuite)) await this.runSteps();
    const failed = this.children.filter((child) => child.errors.length && !child.todo).length;
    if (failed) this.errors.push(cancellation(`${failed} subtest${failed > 1 ? "s" : ""} failed`, "subtestsFailed"));
    const failure = this.errors.length ? describeFailure(this.errors[0]) : null;
    const duration = Number((loop.now() - started).toFixed(6));
    reporter.report({ type: "end", depth, name, isSuite, duration, failure, skip: this.skip, todo: this.todo });
    for (const text of this.diagnostics) reporter.report({ type: "diagnostic", depth, text });
  }
}

const root = new Test(null, "", {}, null, true);
let current = root;
let isBusy = false;

function readArguments(args) {
  const body = args.find((argument) => typeof argument === "function");
  const options = args.find((argument) => typeof argument === "object") ?? {};
  return [typeof args[0] === "string" ? args[0] : body?.name || "<anonymous>", options, body];
}

function onUncaught(error) {
  if (running.length) return running.at(-1)(error);
  process.exitCode = 1;
  return reporter.report({
    type: "diagnostic",
    depth: 0,
    text: `Error: a test's asynchronous work failed after it had ended: ${error}`,
  });
}

function begin() {
  const toParent = { report: (event) => native.write(1, `${EVENT_MARK}${JSON.stringify(event)}\n`), finish() {} };
  reporter = process.env.NODE_TEST_CONTEXT ? toParent : require("internal/testing/reporters").makeReporter();
  const never = "Promise resolution is still pending but the event loop has already resolved";
  process.on("uncaughtException", onUncaught);
  process.on(
    "beforeExit",
    () => running.length && setImmediate(running.at(-1), cancellation(never, "cancelledByParent")),
  );
  process.on("exit", () => {
    for (const error of root.errors) onUncaught(error);
    reporter.finish();
  });
}

async function runDeclared() {
  await root.runChildren();
  for (const hook of root.hooks.after.splice(0)) await root.attempt(hook, root.context());
  isBusy = false;
  if (root.children.some((child) => !child.hasStarted)) wake();
  else if (flags["--test-force-exit"]) process.exit();
}

function wake() {
  if (!isBusy) setImmediate(runDeclared);
  isBusy = true;
}

function declare(args, isSuite, marks) {
  const [name, options, body] = readArguments(args);
  if (!reporter) begin();
  const added = current.add(name, { ...options, ...marks }, body, isSuite);
  if (current !== root) return added;
  wake();
  // At the top level, the promise is of the test's end.
  const [test, { promise, resolve }] = [root.children.at(-1), Promise.withResolvers()];
  test.run = () => Test.prototype.run.call(test).then(resolve);
  return promise;
}

module.exports = { EVENT_MARK, declare, addHook: (kind, hook) => void current.hooks[kind].push(hook) };
