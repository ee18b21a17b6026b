// The life of one run.
const path = require("path");
const process = require("process");
const { builtinName, loadBuiltin, names } = require("internal/builtins");
const { defineLazily, hide } = require("internal/define");
const { readAll } = require("internal/descriptors");
const { coded } = require("internal/errors");
const { exists, onPaths } = require("internal/files");
const { Module, compileFile, makeRequire, moduleAt, unlessModule, withoutMark } = require("internal/loading/commonjs");
const esModules = require("internal/loading/es_modules");
const { declaredType, remembering } = require("internal/loading/manifests");
const { urlOf } = require("internal/loading/resolution");
const loop = require("internal/loop");
const { USAGE, options, splitOptions, takeOptions } = require("internal/options");
const { signalName } = require("internal/signals");
const { uncaught, unhandledRejection } = require("internal/uncaught");

const BAD_OPTION = 9;
const UNSETTLED_AWAIT = 13;
let unsettled = 0;

// In --eval and on stdin, every built-in module has its name. They are on the global object's prototype, made once.
const modulesByName = Object.create(Object.prototype);
for (const name of names)
  if (builtinName(name) && /^\w+$/.test(name)) defineLazily(modulesByName, { [name]: () => loadBuiltin(name) }, false);

// The program is an ES module, which has not finished until its promise has settled.
function awaitProgram(promise) {
  unsettled++;
  promise.then(
    () => unsettled--,
    (error) => (unsettled--, uncaught(error, "unhandledRejection")),
  );
}

// Code from --eval or stdin is a script in the global scope.
function runText(source, name) {
  const module = moduleAt(path.resolve(name), name);
  const asModule = () => {
    const url = urlOf(path.resolve(name.replace("[eval]", "[eval1]")));
    return options["--check"] ? native.compileModule(source, url, 1) : awaitProgram(esModules.runSource(source, url));
  };
  if (options["--input-type"] === "module") return asModule();
  Object.assign(globalThis, {
    module,
    exports: module.exports,
    require: makeRequire(module),
    __filename: name,
    __dirname: ".",
  });
  Object.setPrototypeOf(globalThis, modulesByName);
  const check = () => native.evaluate(source, name, 1, undefined, true);
  if (/\b(import|export|await)\b/.test(source) && unlessModule(source, check) === null) return asModule();
  if (options["--check"]) return check();
  const value = native.evaluate(source, name, 1);
  if (options["--print"]) console.log(value);
  return undefined;
}

function runMain(given) {
  const file = remembering(() => Module._resolveFilename(path.resolve(given), null, true));
  if (options["--check"]) {
    const source = withoutMark(onPaths.readFile(file, "utf8"));
    return compileFile(source, file, declaredType(file)) ?? native.compileModule(source, file, 1);
  }
  if (!esModules.hooks.loaders) return remembering(() => Module._load(file, null, true));
  esModules.hooks.main = urlOf(file);
  return awaitProgram(esModules.importFrom(urlOf(file), urlOf(file)));
}

function runProgram(words) {
  if (process.env.NODE_WORKER_CHANNEL) return require("internal/workers/inside").start(runMain, runText);
  if (options["--test"]) return awaitProgram(require("internal/testing/files").runFiles(words));
  if (options["--eval"] !== undefined) return runText(options["--eval"], "[eval]");
  if (words.length && words[0] !== "-") return runMain(words[0]);
  return runText(readAll(0).toString(), "[stdin]");
}

async function importFirst() {
  const here = urlOf(path.resolve("[preload]"));
  for (const specifier of options["--loader"]) require("module").register(specifier, here);
  for (const specifier of options["--import"]) await esModules.importFrom(specifier, here);
}

function start(words) {
  if (options["--version"]) return console.log(process.version);
  if (options["--help"]) return process.stdout.write(USAGE);
  const namesScript = options["--eval"] === undefined && !options["--test"] && words.length && words[0] !== "-";
  process.argv.push(...(namesScript ? [path.resolve(words[0]), ...words.slice(1)] : words));
  if (options["--title"]) process.title = options["--title"];
  if (options["--stack-trace-limit"]) Error.stackTraceLimit = Number(options["--stack-trace-limit"]);
  if (options["--expose-gc"]) hide(globalThis, "gc", native.collectGarbage);
  if (options["--enable-source-maps"]) process.setSourceMapsEnabled(true);
  if (process.env.NODE_PATH) Module._initPaths();
  if (process.env.NODE_CHANNEL_FD) require("internal/ipc").connectToParent();
  Module._preloadModules(options["--require"]);
  if (!options["--import"].length && !options["--loader"].length) return runProgram(words);
  return awaitProgram(importFirst().then(() => runProgram(words)));
}

function readOptions(program, words) {
  const refuse = (message) => {
    native.write(2, `${program}: ${message}\n`);
    native.exit(BAD_OPTION);
  };
  if (process.env.NODE_OPTIONS)
    takeOptions(splitOptions(process.env.NODE_OPTIONS), (message) => refuse(`NODE_OPTIONS: ${message}`));
  process.execArgv.push(...takeOptions(words, refuse));
  for (const file of options["--env-file"]) if (!exists(file)) refuse(`${file}: not found`);
  // A variable keeps its first value, and the last file wins.
  for (const file of [...options["--env-file"], ...options["--env-file-if-exists"].filter(exists)].reverse())
    process.loadEnvFile(file);
}

function emitSignals(bits) {
  for (let number = 1; number < 32; number++)
    if ((bits >> number) & 1) process.emit(signalName(number), signalName(number), number);
}

function main([program, ...words], environment) {
  process._start(program, environment);
  readOptions(program, words);
  loop.turn(start, [words]);
  do {
    loop.run();
    loop.turn(() => process.emit("beforeExit", process.exitCode ?? 0));
  } while (loop.isAlive());
  if (unsettled) process.exitCode ??= UNSETTLED_AWAIT;
  loop.turn(process._finish);
}

Object.assign(loop.hooks, { uncaught, unhandledRejection, signals: emitSignals });

module.exports = {
  main,
  runMain,
  awaitProgram,
  trackRejection: loop.trackRejection,
  importModule: esModules.importModule,
  timedOut: (ms) => coded(Error, "ERR_SCRIPT_EXECUTION_TIMEOUT", `Script execution timed out after ${ms}ms`),
};
