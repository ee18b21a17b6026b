// `assert`.
const { deepEqual } = require("internal/equality");
const { inspect } = require("internal/inspect");
const { codes } = require("internal/stacks");

class AssertionError extends Error {
  constructor({ message, actual, expected, operator, generatedMessage = message === undefined }) {
    super(
      message ?? COMPARISONS[operator]?.[1](actual, expected) ?? `${inspect(actual)} ${operator} ${inspect(expected)}`,
    );
    Object.assign(this, { generatedMessage, code: "ERR_ASSERTION", actual, expected, operator });
    codes.set(this, this.code);
  }
}
Object.defineProperty(AssertionError.prototype, "name", {
  value: "AssertionError",
  writable: true,
  configurable: true,
});

const show = (value) =>
  inspect(value, { compact: false, depth: 1000, sorted: true, maxArrayLength: Infinity, breakLength: Infinity });

function raise(message, describe, details) {
  if (native.kindOf(message) === "Error") throw message;
  throw new AssertionError({ ...details, message: message ?? describe(), generatedMessage: message === undefined });
}

// Marks the lines between the two values' common start and their common end.
function difference(actual, expected) {
  const [ours, theirs] = [show(actual).split("\n"), show(expected).split("\n")];
  const isShort = ours.length + theirs.length === 2 && ours[0].length + theirs[0].length <= 12;
  if (isShort && Object(actual) !== actual && Object(expected) !== expected) return `\n\n${ours} !== ${theirs}\n`;
  const [start, end] = [[], []];
  while (ours.length && ours[0] === theirs[0]) start.push(`  ${(theirs.shift(), ours.shift())}`);
  while (ours.length && ours.at(-1) === theirs.at(-1)) end.unshift(`  ${(theirs.pop(), ours.pop())}`);
  return `\n+ actual - expected\n\n${[...start, ...ours.map((line) => `+ ${line}`), ...theirs.map((line) => `- ${line}`), ...end].join("\n")}`;
}

const looselyEqual = (a, b) => a == b || Object.is(a, b);
const COMPARISONS = {
  equal: [looselyEqual, (a, b) => `${inspect(a)} == ${inspect(b)}`],
  notEqual: [(a, b) => !looselyEqual(a, b), (a, b) => `${inspect(a)} != ${inspect(b)}`],
  strictEqual: [Object.is, (a, b) => `Expected values to be strictly equal:${difference(a, b)}`],
  notStrictEqual: [(a, b) => !Object.is(a, b), (a) => `Expected "actual" to be strictly unequal to: ${show(a)}`],
  deepEqual: [
    (a, b) => deepEqual(a, b, false),
    (a, b) => `Expected values to be loosely deep-equal:\n\n${show(a)}\n\nshould loosely deep-equal\n\n${show(b)}`,
  ],
  notDeepEqual: [
    (a, b) => !deepEqual(a, b, false),
    (a) => `Expected "actual" not to be loosely deep-equal to:\n\n${show(a)}`,
  ],
  deepStrictEqual: [
    (a, b) => deepEqual(a, b, true),
    (a, b) => `Expected values to be strictly deep-equal:${difference(a, b)}`,
  ],
  notDeepStrictEqual: [
    (a, b) => !deepEqual(a, b, true),
    (a) => `Expected "actual" not to be strictly deep-equal to:\n\n${show(a)}\n`,
  ],
  match: [
    (text, pattern) => typeof text === "string" && pattern.test(text),
    (text, pattern) => `The input did not match the regular expression ${pattern}. Input:\n\n${show(text)}\n`,
  ],
  doesNotMatch: [
    (text, pattern) => typeof text === "string" && !pattern.test(text),
    (text, pattern) =>
      `The input was expected to not match the regular expression ${pattern}. Input:\n\n${show(text)}\n`,
  ],
};

function assert(value, message) {
  if (!value)
    raise(message, () => "The expression evaluated to a falsy value", {
      actual: value,
      expected: true,
      operator: "==",
    });
}

for (const [operator, [holds, describe]] of Object.entries(COMPARISONS)) {
  assert[operator] = (actual, expected, message) => {
    if (!holds(actual, expected)) raise(message, () => describe(actual, expected), { actual, expected, operator });
  };
}

function isExpected(error, expected) {
  if (native.kindOf(expected) === "RegExp") return expected.test(String(error));
  if (typeof expected === "function") {
    if (expected.prototype && error instanceof expected) return true;
    return expected !== Error && !Error.isPrototypeOf(expected) && expected(error) === true;
  }
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  const matches = (found, wanted) =>
    native.kindOf(wanted) === "RegExp" && typeof found === "string"
      ? wanted.test(found)
      : deepEqual(found, wanted, true);
  return keys.every((key) => matches(error?.[key], expected[key]));
}

// `thrown` is a list: empty, or of the one error.
function checkThrown(thrown, operator, expected, message) {
  if (typeof expected === "string") return checkThrown(thrown, operator, undefined, expected);
  const details = { actual: thrown[0], expected, operator };
  const missing = `Missing expected ${operator === "throws" ? "exception" : "rejection"}${expected?.name ? ` (${expected.name})` : ""}`;
  if (!thrown.length) raise(undefined, () => missing + (message ? `: ${message}` : "."), details);
  if (expected && !isExpected(thrown[0], expected))
    raise(
      message,
      () => `The error does not match ${inspect(expected)}. Received:\n\n${inspect(thrown[0])}\n`,
      details,
    );
  return undefined;
}

function checkNotThrown(thrown, operator) {
  const kind = operator === "doesNotThrow" ? "exception" : "rejection";
  if (thrown.length)
    raise(undefined, () => `Got unwanted ${kind}.\nActual message: "${thrown[0]?.message}"`, {
      actual: thrown[0],
      operator,
    });
}

function attempt(body) {
  try {
    body();
  } catch (error) {
    return [error];
  }
  return [];
}

const attemptAsync = (body) =>
  Promise.resolve(typeof body === "function" ? body() : body).then(
    () => [],
    (error) => [error],
  );

Object.assign(assert, {
  AssertionError,
  ok: (value, message) => assert(value, message),
  fail: (message) => raise(message, () => "Failed", { operator: "fail" }),
  throws: (body, expected, message) => checkThrown(attempt(body), "throws", expected, message),
  rejects: async (body, expected, message) => checkThrown(await attemptAsync(body), "rejects", expected, message),
  doesNotThrow: (body) => checkNotThrown(attempt(body), "doesNotThrow"),
  doesNotReject: async (body) => checkNotThrown(await attemptAsync(body), "doesNotReject"),
  ifError(actual) {
    if (actual === undefined || actual === null) return;
    raise(undefined, () => `ifError got unwanted exception: ${actual.message ?? inspect(actual)}`, {
      actual,
      expected: null,
      operator: "ifError",
    });
  },
});

assert.strict = Object.assign((value, message) => assert(value, message), assert, {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});
assert.strict.strict = assert.strict;

module.exports = assert;
