// `node:test`: declaring tests, and mocks. internal/testing/runner.js runs them.
const { MockTracker } = require("internal/testing/mocks");
const { addHook, declare } = require("internal/testing/runner");

function declarer(isSuite) {
  const marked =
    (marks) =>
    (...args) =>
      declare(args, isSuite, marks);
  return Object.assign(marked({}), {
    skip: marked({ skip: true }),
    todo: marked({ todo: true }),
    only: marked({ only: true }),
  });
}

const mock = new MockTracker();
const [test, suite] = [declarer(false), declarer(true)];
const hooks = ["before", "after", "beforeEach", "afterEach"].map((kind) => [kind, (hook) => addHook(kind, hook)]);

module.exports = Object.assign(test, { test, it: test, suite, describe: suite, mock }, Object.fromEntries(hooks));
