// Turns the events of a run of tests into TAP, a list or dots.
// An event is { type: "start" | "end" | "diagnostic" | "output", depth, ... }.
const { coded } = require("internal/errors");
const { onPaths } = require("internal/files");
const loop = require("internal/loop");
const { options } = require("internal/options");

const indented = (text, margin) => text.replace(/^/gm, margin);
const directive = (word, reason) => ` # ${word}${typeof reason === "string" && reason ? ` ${reason}` : ""}`;
const summaryOf = (counts, mark) => Object.entries(counts).map(([name, count]) => `${mark} ${name} ${count}`);

function yaml(name, value) {
  if (typeof value !== "string") return `${name}: ${value}`;
  return value.includes("\n") ? `${name}: |-\n${indented(value, "  ")}` : `${name}: '${value.replaceAll("'", "''")}'`;
}

function tap(print) {
  const numbers = [0]; // for each depth, how many tests have ended
  const at = (depth, text) => print(indented(text, "    ".repeat(depth)));
  const escaped = (name) => name.replace(/[\\#]/g, "\\$&");
  print("TAP version 13");
  return {
    start: ({ depth, name }) => at(depth, `# Subtest: ${escaped(name)}`, (numbers[depth + 1] = 0)),
    diagnostic: ({ depth, text }) => at(depth, `# ${text}`),
    output: ({ text }) => print(`# ${text}`),
    end({ depth, name, isSuite, duration, failure, skip, todo }) {
      if (numbers[depth + 1]) at(depth + 1, `1..${numbers[depth + 1]}`);
      const mark = skip ? directive("SKIP", skip) : todo ? directive("TODO", todo) : "";
      const fields = Object.entries({ duration_ms: duration, ...(isSuite && { type: "suite" }), ...failure?.fields });
      const block = indented(["---", ...fields.map((field) => yaml(...field)), "..."].join("\n"), "  ");
      at(depth, `${failure ? "not ok" : "ok"} ${++numbers[depth]} - ${escaped(name)}${mark}\n${block}`);
    },
    finish: (counts) => print([`1..${numbers[0]}`, ...summaryOf(counts, "#")].join("\n")),
  };
}

function resultLine({ name, duration, failure, skip, todo }) {
  const reason = skip || todo;
  const mark = reason ? ` # ${typeof reason === "string" ? reason : skip ? "SKIP" : "TODO"}` : "";
  const line = `${skip ? "﹣" : failure ? "✖" : "✔"} ${name} (${duration}ms)${mark}`;
  return failure?.text ? `${line}\n${indented(failure.text, "  ")}\n` : line;
}

function spec(print) {
  const [unannounced, failures] = [[], []];
  const at = (depth, text) => print(indented(text, "  ".repeat(depth)));
  return {
    start(event) {
      for (const { depth, name } of unannounced.splice(0)) at(depth, `▶ ${name}`);
      unannounced.push(event);
    },
    diagnostic: ({ depth, text }) => at(depth, `ℹ ${text}`),
    output: ({ text }) => print(text),
    end(event) {
      unannounced.pop();
      at(event.depth, resultLine(event));
      if (event.failure?.text && !event.todo) failures.push(event);
    },
    finish: (counts) =>
      print(
        [
          ...summaryOf(counts, "ℹ"),
          ...(failures.length ? ["\n✖ failing tests:\n", ...failures.map(resultLine)] : []),
        ].join("\n"),
      ),
  };
}

function dot(print) {
  const results = [];
  return {
    end: (event) => results.push(event),
    finish() {
      print(
        results
          .map(({ failure }) => (failure ? "X" : "."))
          .join("")
          .replace(/.{20}(?=.)/g, "$&\n"),
      );
      const failures = results.filter(({ failure }) => failure);
      if (failures.length) print(["\nFailed tests:\n", ...failures.map(resultLine)].join("\n"));
    },
  };
}

function printerTo(destination = "stdout") {
  if (destination === "stdout" || destination === "stderr") return (text) => process[destination].write(`${text}\n`);
  onPaths.writeFile(destination, "");
  return (text) => onPaths.appendFile(destination, `${text}\n`);
}

// `report` takes each event, and `finish` ends the report and sets the exit status.
function makeReporter() {
  const name = options["--test-reporter"] ?? "tap";
  const format = { __proto__: null, tap, spec, dot }[name]?.(printerTo(options["--test-reporter-destination"]));
  if (!format) throw coded(Error, "ERR_INVALID_ARG_VALUE", `--test-reporter must be tap, spec or dot, not ${name}`);
  const counts = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };
  const started = loop.now();

  function count({ isSuite, skip, todo, failure }) {
    counts[isSuite ? "suites" : "tests"]++;
    if (!isSuite)
      counts[skip ? "skipped" : todo ? "todo" : failure?.isCancelled ? "cancelled" : failure ? "fail" : "pass"]++;
    if (failure && !todo) process.exitCode = 1;
  }
  return {
    report(event) {
      if (event.type === "end") count(event);
      format[event.type]?.(event);
    },
    finish: () => format.finish({ ...counts, duration_ms: Number((loop.now() - started).toFixed(6)) }),
  };
}

module.exports = { makeReporter };
