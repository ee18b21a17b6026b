// What happens to an exception or a rejection that nothing handled.
const process = require("process");
const { fileURLToPath } = require("url");
const { coded } = require("internal/errors");
const { onPaths } = require("internal/files");
const { inspect } = require("internal/inspect");
const { options } = require("internal/options");

const LONGEST_EXCERPT = 500;
const HANDLER_FAILED = 7;
// A worker replaces `report`, to hand the error to its parent.
const settings = { capture: null, report: (error) => native.write(2, `${describe(error)}\n`) };

const isError = (value) => value instanceof Error || native.kindOf(value) === "Error";

// The line at which an error was made, as Node shows it above the stack.
function excerpt(error) {
  const [, file, line, column] = /^ {4}at (?:.* \()?((?:file:)?\/.*):(\d+):(\d+)\)?$/m.exec(error.stack) ?? [];
  try {
    const text = onPaths.readFile(file.startsWith("file:") ? fileURLToPath(file) : file, "utf8").split("\n")[line - 1];
    if (text.length > LONGEST_EXCERPT) return "";
    return `${file}:${line}\n${text}\n${text.slice(0, column - 1).replace(/[^\t]/g, " ")}^\n\n`;
  } catch {
    return ""; // It has no file, or that has changed.
  }
}

function describe(error) {
  // The engine throws null when it has no memory left for an error.
  if (!isError(error)) return `Uncaught ${error === null ? "null (out of memory?)" : inspect(error)}`;
  // An error with no frame would be shown in brackets.
  if (typeof error.stack === "string" && !error.stack.includes("\n    at "))
    Reflect.set(error, "stack", `${error.stack}\n    at node:internal/main`);
  return excerpt(error) + inspect(error);
}

function uncaught(error, origin = "uncaughtException") {
  try {
    process.emit("uncaughtExceptionMonitor", error, origin);
    if (settings.capture) return void settings.capture(error);
    if (process.emit("uncaughtException", error, origin)) return;
  } catch (second) {
    settings.report(second);
    native.exit(HANDLER_FAILED);
  }
  settings.report(error);
  try {
    process.exitCode = 1;
    if (!process._exiting) process.emit("exit", ((process._exiting = true), 1));
  } finally {
    process.reallyExit(process.exitCode ?? 1);
  }
}

function asError(reason) {
  if (isError(reason)) return reason;
  const message =
    "This error originated either by throwing inside of an async function without a catch block, or by rejecting a " +
    `promise which was not handled with .catch(). The promise rejected with the reason "${typeof reason === "string" ? reason : inspect(reason)}".`;
  return Object.assign(coded(Error, "ERR_UNHANDLED_REJECTION", message), { name: "UnhandledPromiseRejection" });
}

function unhandledRejection(reason, promise) {
  const mode = options["--unhandled-rejections"] ?? "throw";
  if (mode === "strict") uncaught(asError(reason), "unhandledRejection");
  const handled = process.emit("unhandledRejection", reason, promise);
  if (mode === "none" || (handled && mode !== "warn")) return;
  if (mode === "throw") return uncaught(asError(reason), "unhandledRejection");
  process.emitWarning(isError(reason) ? reason.stack : inspect(reason), "UnhandledPromiseRejectionWarning");
  if (mode === "warn-with-error-code") process.exitCode = 1;
}

module.exports = { uncaught, unhandledRejection, settings };
