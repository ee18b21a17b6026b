// `console`.
const process = require("process");
const { hide } = require("internal/define");
const { format, formatWithOptions, inspect } = require("internal/inspect");
const { displayWidth } = require("internal/layout");
const { now } = require("internal/loop");

function tableText(data, only) {
  const cell = (value) =>
    inspect(value, {
      depth: Object.keys(Object(value)).length > 2 && !Array.isArray(value) ? -1 : 0,
      maxArrayLength: 3,
      breakLength: Infinity,
    });
  const iterated = data instanceof Map || data instanceof Set;
  let rows = Object.entries(iterated ? [...data] : data);
  if (data instanceof Map) rows = rows.map(([index, [Key, Values]]) => [index, { Key, Values }]);
  const isRecord = (value) => Object(value) === value;
  const keys = only ?? Object.keys(Object.assign({}, ...rows.map(([, row]) => (isRecord(row) ? row : {}))));
  const hasValues = rows.some(([, row]) => !isRecord(row));

  const lines = [[iterated ? "(iteration index)" : "(index)", ...keys, ...(hasValues ? ["Values"] : [])]];
  for (const [index, row] of rows) {
    const cells = keys.map((key) => (isRecord(row) && key in row ? cell(row[key]) : ""));
    lines.push([index, ...cells, ...(hasValues ? [isRecord(row) ? "" : cell(row)] : [])]);
  }
  const widths = lines[0].map((_, column) =>
    lines.reduce((most, line) => Math.max(most, displayWidth(line[column])), 0),
  );
  const rule = (left, middle, right) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [head, ...body] = lines.map(
    (line) => `│ ${line.map((text, column) => text + " ".repeat(widths[column] - displayWidth(text))).join(" │ ")} │`,
  );
  return [rule("┌", "┬", "┐"), head, rule("├", "┼", "┤"), ...body, rule("└", "┴", "┘")].join("\n");
}

// Its methods are closures, so that each works when passed around alone. A subclass's own methods come first.
function Console(first, second) {
  if (!(this instanceof Console)) return new Console(first, second);
  const { stdout, stderr = stdout, inspectOptions } = first.write ? { stdout: first, stderr: second } : first;
  const [counts, timers] = [new Map(), new Map()];
  let indent = "";

  const printTo =
    (stream) =>
    (...values) => {
      const text = inspectOptions ? formatWithOptions(inspectOptions, ...values) : format(...values);
      stream.write(`${indent ? indent + text.replaceAll("\n", `\n${indent}`) : text}\n`);
    };
  const [log, error] = [printTo(stdout), printTo(stderr)];

  function timeLog(label = "default", ...values) {
    if (!timers.has(label)) return process.emitWarning(`No such label '${label}' for console.timeLog()`);
    const elapsed = now() - timers.get(label);
    return log(
      `%s: ${elapsed >= 1000 ? `${(elapsed / 1000).toFixed(3)}s` : `${Number(elapsed.toFixed(3))}ms`}`,
      label,
      ...values,
    );
  }

  function group(...label) {
    if (label.length) log(...label);
    indent += "  ";
  }

  const methods = {
    log,
    dirxml: log,
    info: log,
    debug: log,
    error,
    warn: error,
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(2)),
    dir: (value, options) => log(inspect(value, { customInspect: false, ...options })),
    table: (data, columns) => log(typeof data === "object" && data !== null ? tableText(data, columns) : data),
    trace: (...values) => error(new Error(format(...values)).stack.replace("Error", "Trace")),
    assert: (passed, ...values) =>
      void (passed || error(`Assertion failed${values.length ? `: ${format(...values)}` : ""}`)),
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    countReset: (label = "default") => void counts.delete(label),
    time: (label = "default") => void timers.set(label, now()),
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      timers.delete(label);
    },
    // These three speak only to a debugger.
    profile() {},
    profileEnd() {},
    timeStamp() {},
    clear() {}, // Node clears only a terminal.
  };
  for (const [name, method] of Object.entries(methods)) this[name] = this[name]?.bind(this) ?? method;
  hide(this, "_stdout", stdout);
  hide(this, "_stderr", stderr);
}

module.exports = Object.assign(new Console(process.stdout, process.stderr), { Console });
