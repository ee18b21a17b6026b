// `node --test`: finds the test files, runs each in a process of its own, and makes one report of them all.
const path = require("path");
const { spawn } = require("child_process");
const { once } = require("events");
const { createInterface } = require("readline");
const { inheritedOptions } = require("internal/children");
const { exists, onPaths } = require("internal/files");
const loop = require("internal/loop");
const { options } = require("internal/options");
const { makeReporter } = require("internal/testing/reporters");
const { EVENT_MARK } = require("internal/testing/runner");

const TEST_FILE = /(^|\/)(test\/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?js$/;

function filesUnder(folder) {
  return onPaths.readdir(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    return entry.isDirectory() ? (entry.name === "node_modules" ? [] : filesUnder(file)) : [file];
  });
}

function testFiles(place) {
  if (!exists(place)) {
    process.stderr.write(`Could not find '${path.resolve(place)}'\n`);
    process.exit(1);
  }
  return onPaths.stat(place).isDirectory() ? filesUnder(place).filter((file) => TEST_FILE.test(file)) : [place];
}

async function runFile(file, { report }) {
  const [started, timeout] = [loop.now(), Number(options["--test-timeout"] ?? 0)];
  const env = { ...process.env, NODE_TEST_CONTEXT: "child" };
  const child = spawn(process.execPath, [...inheritedOptions(), file], {
    env,
    stdio: ["ignore", "pipe", "pipe"],
    timeout,
  });
  const open = [];
  let [hasTests, hasFailure] = [false, false];
  function hear(line) {
    const [text, json] = line.split(EVENT_MARK);
    if (text || json === undefined) report({ type: "output", text });
    if (json === undefined) return;
    const event = JSON.parse(json);
    if (event.type === "start") open.push(event);
    if (event.type === "end") open.pop();
    [hasTests, hasFailure] = [true, hasFailure || Boolean(event.failure)];
    report(event);
  }
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", hear);
  const [exitCode, signal] = await once(child, "close");

  // A file that failed in some way that no test reported is a failed test itself.
  const error = child.killed ? `test timed out after ${timeout}ms` : "test failed";
  const fields = {
    failureType: "testCodeFailure",
    exitCode: exitCode ?? "~",
    ...(signal && { signal }),
    error,
    code: "ERR_TEST_FAILURE",
  };
  const failure = exitCode === 0 ? null : { fields, text: `'${error}'` };
  const ending = { type: "end", duration: Number((loop.now() - started).toFixed(6)), failure };
  if (!open.length && (!hasTests || (failure && !hasFailure)))
    report((open[0] = { type: "start", depth: 0, name: file }));
  for (const event of open.reverse()) report({ ...event, ...ending });
}

async function runFiles(places) {
  const files = (places.length ? places : ["."]).flatMap(testFiles).map((file) => path.resolve(file));
  const reporter = makeReporter();
  for (const file of [...new Set(files)].sort()) await runFile(file, reporter);
  reporter.finish();
}

module.exports = { runFiles };
