// The command line, and the life of one run.
const path = require("path");
const process = require("process");
const builtins = require("internal/builtins");
const { readAll, writeAll } = require("internal/descriptors");
const { bytesOf } = require("internal/encodings");
const { coded, setStack } = require("internal/errors");
const { inspect } = require("internal/inspect");
const loader = require("internal/loader");
const loop = require("internal/loop");
const { resolve } = require("internal/resolution");
const { signalName } = require("internal/signals");
const testRunner = require("internal/test_runner");

const BAD_OPTION = 9;
const UNSETTLED_AWAIT = 13;
const LONGEST_EXCERPT = 500;
const USAGE = `Usage: node [options] [script.js | - ] [arguments]
QuickJS, with these of Node's modules: ${[...builtins.keys()].join(", ")}

  -e, --eval=CODE       run this code
  -p, --print=CODE      run this code and print its value
  -c, --check           check the syntax, and run nothing
  -r, --require=MODULE  load this first
  --input-type=TYPE     read --eval or stdin as "module" or "commonjs"
  --env-file=FILE       take environment variables from a file
  --test                run test files
  -v, --version
`;
const ALIASES = {
  "-e": "--eval",
  "-p": "--print",
  "-pe": "--print",
  "-c": "--check",
  "-r": "--require",
  "-v": "--version",
  "-h": "--help",
};
const WITH_VALUE = ["--eval", "--require", "--input-type", "--env-file", "--test-reporter", "--test-name-pattern"];
const SWITCHES = ["--print", "--check", "--version", "--help", "--test"];
// Each asks for what is already so: there are no warnings, and no limit on the heap or the stack but the sandbox's.
const ALREADY_SO =
  /^--(no-warnings|no-deprecation|trace-(warnings|uncaught)|max-old-space-size|stack-size|experimental-(modules|json-modules|detect-module))$/;

function fail(message, status) {
  writeAll(2, bytesOf(`${message}\n`));
  native.exit(status);
}

function parseOptions(program, words) {
  const options = { "--require": [] };
  while (words.length && /^-./.test(words[0])) {
    const word = words.shift();
    if (word === "--") break;
    process.execArgv.push(word);
    const [, given, attached] = /^([^=]*)(?:=(.*))?$/s.exec(word);
    const name = ALIASES[given] ?? given;
    if (name === "--print" && (attached !== undefined || (words.length && !["-e", "--eval"].includes(words[0])))) {
      Object.assign(options, { "--print": true, "--eval": attached ?? words.shift() });
    } else if (WITH_VALUE.includes(name)) {
      const value = attached ?? words.shift() ?? fail(`${program}: ${given} requires an argument`, BAD_OPTION);
      options[name] = name === "--require" ? [...options[name], value] : value;
    } else if (SWITCHES.includes(name)) {
      options[name] = true;
    } else if (!ALREADY_SO.test(name)) {
      fail(`${program}: bad option: ${word}`, BAD_OPTION);
    }
  }
  return options;
}

// Code from --eval or stdin is a script in the global scope, where every built-in module has its name.
function runText(source, name, options) {
  const module = new loader.Module(path.resolve(name), undefined);
  const asModule = () => native.evaluate(source, module.filename, true, Boolean(options["--check"]));
  if (options["--input-type"] === "module") return asModule();
  Object.assign(globalThis, {
    module,
    exports: module.exports,
    require: loader.makeRequire(module),
    __filename: name,
    __dirname: ".",
  });
  for (const [builtin, exports] of builtins)
    if (!(builtin in globalThis) && builtin !== "test") globalThis[builtin] = exports;
  if (loader.unlessModule(source, name, () => native.evaluate(source, name, false, true)) === null) return asModule();
  if (options["--check"]) return undefined;
  const value = native.evaluate(source, name, false, false);
  if (options["--print"]) console.log(value);
  return undefined;
}

function runFile(words, options) {
  process.argv.push(path.resolve(words[0]), ...words.slice(1));
  const file = resolve(process.argv[1], "/", "require");
  if (!options["--check"]) return loader.runMain(file);
  const source = loader.readSource(file);
  return loader.compileFile(source, file) ? undefined : native.evaluate(source, file, true, true);
}

// Returns a promise if the program is an ES module.
function start(words, options) {
  if (options["--version"]) return console.log(process.version);
  if (options["--help"]) return void process.stdout.write(USAGE);
  if (options["--env-file"]) process.loadEnvFile(options["--env-file"]);
  for (const name of options["--require"]) new loader.Module(path.resolve("[preload]")).require(name);
  testRunner.configure(options["--test-reporter"], options["--test-name-pattern"]);
  if (options["--test"]) return testRunner.runFiles(words);
  if (options["--eval"] === undefined && words.length && words[0] !== "-") return runFile(words, options);
  process.argv.push(...words);
  if (options["--eval"] !== undefined) return runText(options["--eval"], "[eval]", options);
  return runText(readAll(0).toString(), "[stdin]", options);
}

// The line at which an error was made, as Node shows it above the stack.
function excerpt(error) {
  const [, file, line, column] = /^ {4}at (?:.* \()?(\/.*):(\d+):(\d+)\)?$/m.exec(error.stack) ?? [];
  try {
    const text = loader.readSource(file).split("\n")[line - 1];
    if (text.length > LONGEST_EXCERPT) return "";
    return `${file}:${line}\n${text}\n${text.slice(0, column - 1).replace(/[^\t]/g, " ")}^\n\n`;
  } catch {
    return ""; // It has no file, or that has changed.
  }
}

function describeUncaught(error) {
  // The engine throws null when it has no memory left for an error.
  if (!(error instanceof Error)) return `Uncaught ${error === null ? "null (out of memory?)" : inspect(error)}`;
  // An error with no frame would be shown in brackets.
  if (typeof error.stack === "string" && !error.stack.includes("\n    at "))
    setStack(error, `${error.stack}\n    at node:internal/main`);
  return excerpt(error) + inspect(error);
}

function uncaught(error) {
  try {
    if (process.emit("uncaughtException", error, "uncaughtException")) return;
  } catch (second) {
    error = second;
  }
  native.write(2, `${describeUncaught(error)}\n`);
  process.exit(1);
}

function unhandledRejection(reason, promise) {
  if (process.emit("unhandledRejection", reason, promise)) return;
  const message = `A promise was rejected, and nothing handled it. The reason was ${inspect(reason)}`;
  throw reason instanceof Error ? reason : coded(Error, "ERR_UNHANDLED_REJECTION", message);
}

function emitSignals(bits) {
  for (let number = 1; number < 32; number++)
    if ((bits >> number) & 1) process.emit(signalName(number), signalName(number), number);
}

function main([program, ...words], environment) {
  process._start(program, environment);
  const options = parseOptions(program, words);
  let settled = true;
  loop.turn(() => {
    const evaluation = start(words, options);
    if (!(evaluation instanceof Promise)) return;
    settled = false;
    evaluation.then(() => (settled = true), uncaught);
  });
  do {
    loop.run();
    loop.turn(() => process.emit("beforeExit", process.exitCode ?? 0));
  } while (loop.isAlive());
  process.exit(process.exitCode ?? (settled ? 0 : UNSETTLED_AWAIT));
}

Object.assign(loop.hooks, { uncaught, unhandledRejection, signals: emitSignals });

module.exports = {
  main,
  trackRejection: loop.trackRejection,
  resolveModule: loader.resolveModule,
  readModule: loader.readModule,
  describeModule: loader.describeModule,
};
