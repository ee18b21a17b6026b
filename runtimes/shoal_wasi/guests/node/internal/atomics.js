// `Atomics`, where no other thread can see the memory: each operation is a plain one, and nothing can end a wait.
const loop = require("internal/loop");

function checked(array, index) {
  if (!/^(Big)?(Int|Uint)\d+Array$/.test(native.kindOf(array)))
    throw new TypeError(`${array} is not an integer typed array.`);
  if (!(index >= 0 && index < array.length)) throw new RangeError("Invalid atomic access index");
  return array[index];
}

const updater =
  (combine) =>
  (array, index, ...values) => {
    const old = checked(array, index);
    array[index] = combine(old, ...values);
    return old;
  };

function wait(array, index, expected, timeout = Infinity) {
  if (checked(array, index) !== expected) return "not-equal";
  if (!(timeout < Infinity)) throw new Error("Atomics.wait would never end: no memory is shared between threads here");
  for (const deadline = loop.now() + timeout; loop.now() < deadline;) loop.poll([], Math.ceil(deadline - loop.now()));
  return "timed-out";
}

module.exports = {
  load: checked,
  store: (array, index, value) => (checked(array, index), (array[index] = value)),
  add: updater((old, value) => old + value),
  sub: updater((old, value) => old - value),
  and: updater((old, value) => old & value),
  or: updater((old, value) => old | value),
  xor: updater((old, value) => old ^ value),
  exchange: updater((old, value) => value),
  compareExchange: updater((old, expected, value) => (old === expected ? value : old)),
  isLockFree: (size) => [1, 2, 4, 8].includes(size),
  notify: (array, index) => (checked(array, index), 0),
  wait,
  [Symbol.toStringTag]: "Atomics",
};
