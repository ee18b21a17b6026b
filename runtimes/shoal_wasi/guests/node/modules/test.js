// `node:test`: declaring tests, and mocks. internal/test_runner.js runs them.
const { addHook, declare } = require("internal/test_runner");

function declarer(isSuite) {
  const marked =
    (marks) =>
    (...args) =>
      declare(args, isSuite, marks);
  // Node heeds `only` just under --test-only, which is not offered.
  return Object.assign(marked({}), { skip: marked({ skip: true }), todo: marked({ todo: true }), only: marked({}) });
}

const restorers = [];

const mock = {
  fn(original = () => {}, implementation = original) {
    const calls = [];
    function mocked(...args) {
      const call = { arguments: args, this: this, result: undefined, error: undefined };
      calls.push(call);
      try {
        return (call.result = implementation.apply(this, args));
      } catch (error) {
        throw (call.error = error);
      }
    }
    mocked.mock = {
      calls,
      callCount: () => calls.length,
      resetCalls: () => void calls.splice(0),
      mockImplementation: (replacement) => void (implementation = replacement),
      restore: () => void (implementation = original),
    };
    return mocked;
  },

  method(object, name, implementation) {
    const original = object[name];
    const mocked = (object[name] = mock.fn(original, implementation));
    restorers.push((mocked.mock.restore = () => void (object[name] = original)));
    return mocked;
  },

  restoreAll() {
    for (const restore of restorers.splice(0).reverse()) restore();
  },
};
mock.reset = mock.restoreAll;

const [test, suite] = [declarer(false), declarer(true)];
const hooks = ["before", "after", "beforeEach", "afterEach"].map((kind) => [kind, (hook) => addHook(kind, hook)]);

module.exports = Object.assign(test, { test, it: test, suite, describe: suite, mock }, Object.fromEntries(hooks));
