// Runs the tests of `node:test`, one at a time, and reports them as TAP or as a list.
const { coded } = require("internal/errors");
const { inspect } = require("internal/inspect");
const loop = require("internal/loop");

const TEST_FILE = /(^|\/)(test\/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?js$/;
const counts = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };
const settings = { tap: true, pattern: null };

class Test {
  constructor(parent, name, options, body, isSuite) {
    Object.assign(this, {
      parent,
      name,
      body,
      isSuite,
      skip: options.skip,
      todo: options.todo,
      timeout: options.timeout,
    });
    this.depth = parent ? parent.depth + 1 : -1;
    this.hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
    this.queue = Promise.resolve();
    this.children = [];
    this.reported = 0;
    this.errors = [];
  }

  // A suite's tests wait until it has been described; a test's subtests start at once.
  add(name, options, body, isSuite) {
    const child = new Test(this, name, options, body, isSuite);
    if (isSuite && !child.skip) child.describe();
    this.children.push(child);
    if (!this.isSuite) return (this.queue = this.queue.then(() => child.run()));
    return new Promise((resolve) => (child.onEnd = resolve));
  }

  describe() {
    const outer = current;
    current = this;
    try {
      this.queue = Promise.resolve(this.body?.({ name: this.name }));
    } catch (error) {
      this.errors.push(error);
    }
    current = outer;
  }

  context() {
    const context = { name: this.name, mock: require("test").mock, assert: require("assert") };
    context.test = (...args) => this.add(...readArguments(args), false);
    context.diagnostic = (message) => this.print(`${settings.tap ? "#" : "ℹ"} ${message}`);
    for (const mark of ["skip", "todo"]) context[mark] = (reason) => (this[mark] = reason ?? true);
    for (const kind of Object.keys(this.hooks)) context[kind] = (hook) => this.hooks[kind].push(hook);
    return context;
  }

  inherited(kind) {
    return this.parent ? [...this.parent.inherited(kind), ...this.parent.hooks[kind]] : [];
  }

  async attempt(body, context) {
    let timer;
    try {
      await new Promise((resolve, reject) => {
        abandon = reject;
        if (this.timeout) timer = setTimeout(reject, this.timeout, new Error(`test timed out after ${this.timeout}ms`));
        if (body.length > 1) body(context, (error) => (error ? reject(error) : resolve()));
        else Promise.resolve(body(context)).then(resolve, reject);
      });
    } catch (error) {
      this.errors.push(error);
    }
    abandon = null;
    clearTimeout(timer);
  }

  async runSteps() {
    const context = this.context();
    if (this.isSuite) {
      await this.attempt(() => this.queue, context);
      for (const hook of this.hooks.before) await this.attempt(hook, context);
      for (const child of this.children) await child.run();
    } else {
      for (const hook of this.inherited("beforeEach")) await this.attempt(hook, context);
      if (this.body && !this.errors.length) await this.attempt(this.body, context);
      await this.queue;
      for (const hook of this.inherited("afterEach").reverse()) await this.attempt(hook, context);
      context.mock.restoreAll();
    }
    for (const hook of this.hooks.after) await this.attempt(hook, context);
  }

  async run() {
    const started = loop.now();
    if (settings.pattern && !this.isSuite && !settings.pattern.test(this.name))
      this.skip = "test name does not match pattern";
    if (settings.tap) this.print(`# Subtest: ${this.name}`);
    else if (this.isSuite) this.print(`▶ ${this.name}`);
    if (!this.skip) await this.runSteps();
    this.failed = !this.todo && (this.errors.length > 0 || this.children.some((child) => child.failed));
    counts[this.isSuite ? "suites" : "tests"]++;
    if (!this.isSuite) counts[this.skip ? "skipped" : this.todo ? "todo" : this.failed ? "fail" : "pass"]++;
    this.report((loop.now() - started).toFixed(3));
    this.onEnd?.();
  }

  print(text) {
    console.log(text.replace(/^/gm, (settings.tap ? "    " : "  ").repeat(Math.max(this.depth, 0))));
  }

  report(duration) {
    const mark = this.skip ? " # SKIP" : this.todo ? " # TODO" : "";
    const details = this.errors.map((error) => inspect(error).replace(/^/gm, "    "));
    if (!settings.tap)
      return this.print([`${this.failed ? "✖" : "✔"} ${this.name} (${duration}ms)${mark}`, ...details].join("\n"));
    if (this.reported) this.print(`    1..${this.reported}`);
    const lines = [
      `${this.failed ? "not ok" : "ok"} ${++this.parent.reported} - ${this.name}${mark}`,
      "  ---",
      `  duration_ms: ${duration}`,
    ];
    return this.print([...lines, ...(details.length ? ["  error: |-", ...details] : []), "  ..."].join("\n"));
  }
}

const root = new Test(null, "", {}, null, true);
let current = root;
let abandon = null; // fails the step that is running
let scheduled = false;

function readArguments(args) {
  const body = args.find((argument) => typeof argument === "function");
  const options = args.find((argument) => typeof argument === "object") ?? {};
  return [typeof args[0] === "string" ? args[0] : body?.name || "<anonymous>", options, body];
}

async function runAll() {
  const started = loop.now();
  process.on("uncaughtException", (error) => (abandon ? abandon(error) : root.errors.push(error)));
  process.on("beforeExit", () => abandon && setImmediate(abandon, new Error("the test never finished")));
  if (settings.tap) console.log("TAP version 13");
  await root.runSteps();
  for (const error of root.errors) console.error(error);
  if (settings.tap) console.log(`1..${root.reported}`);
  const summary = { ...counts, duration_ms: (loop.now() - started).toFixed(3) };
  for (const [name, count] of Object.entries(summary)) console.log(`${settings.tap ? "#" : "ℹ"} ${name} ${count}`);
  if (root.errors.length || root.children.some((child) => child.failed)) process.exitCode = 1;
}

function declare(args, isSuite, marks) {
  const [name, options, body] = readArguments(args);
  if (!scheduled) setImmediate(runAll);
  scheduled = true;
  return current.add(name, { ...options, ...marks }, body, isSuite);
}

function testFiles(place) {
  const fs = require("fs");
  if (!fs.statSync(place).isDirectory()) return [place];
  const files = fs.readdirSync(place, { recursive: true }).map((file) => require("path").join(place, file));
  return files.filter((file) => TEST_FILE.test(file) && !/(^|\/)node_modules\//.test(file)).sort();
}

// Node gives each file a process. Here they share one, and each is a suite that reports nothing of its own.
async function runFiles(places) {
  scheduled = true;
  for (const file of (places.length ? places : ["."]).flatMap(testFiles)) {
    const suite = (current = new Test(null, file, {}, null, true));
    try {
      await require("internal/loader").runMain(require("fs").realpathSync(file));
    } catch (error) {
      suite.add(file, {}, () => Promise.reject(error), false);
    }
    root.children.push({ run: () => runFile(suite) });
  }
  await runAll();
}

async function runFile(suite) {
  suite.reported = root.reported;
  await suite.runSteps();
  root.reported = suite.reported;
  root.errors.push(...suite.errors);
  if (suite.children.some((child) => child.failed)) process.exitCode = 1;
}

function configure(reporter = "tap", pattern = undefined) {
  if (!["tap", "spec"].includes(reporter))
    throw coded(Error, "ERR_INVALID_ARG_VALUE", `--test-reporter must be tap or spec, not ${reporter}`);
  if (reporter !== "tap" || pattern)
    Object.assign(settings, { tap: reporter === "tap", pattern: pattern && new RegExp(pattern) });
}

module.exports = { declare, runFiles, configure, addHook: (kind, hook) => void current.hooks[kind].push(hook) };
