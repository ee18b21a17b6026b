// The names of signals, by Linux's numbers.
const NAMES = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP";
const numbers = Object.fromEntries(NAMES.split(" ").map((name, index) => [`SIG${name}`, index + 1]));

function signalName(number) {
  return Object.keys(numbers)[number - 1] ?? null;
}

function signalNumber(signal) {
  const number = typeof signal === "number" ? signal : numbers[signal];
  if (number === undefined)
    throw require("internal/errors").coded(TypeError, "ERR_UNKNOWN_SIGNAL", `Unknown signal: ${signal}`);
  return number;
}

module.exports = { numbers, signalName, signalNumber };
