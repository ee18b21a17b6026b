// Stack traces and call sites, as V8 gives them. vendor/glue/js/stacks.h notes the frames.
const { hide } = require("internal/define");

const EVAL = "eval at ";
const UNSEEN = ["call", "apply", "construct", ""]; // native functions that have no frame in V8
const errorToString = Error.prototype.toString;
const MainError = Error;
// `mapPlace` turns [file, line, column] into the original source's, under --enable-source-maps.
const settings = { mapPlace: null };
let preparing = false;

// A property, found without running a getter or a proxy's trap.
function plainValue(object, name) {
  for (let holder = object; holder && native.kindOf(holder) !== "Proxy"; holder = Object.getPrototypeOf(holder)) {
    const found = native.kindOf(holder) !== "Module" && Object.getOwnPropertyDescriptor(holder, name);
    if (found) return found.value;
  }
  return undefined;
}

class CallSite {
  #function;
  #isConstructor;
  #receiver;
  #file;
  #line = null;
  #column = null;

  constructor(callee, place, isConstructor, receiver) {
    this.#receiver = receiver;
    this.#function = callee;
    this.#isConstructor = isConstructor;
    if (place) [this.#file, this.#line, this.#column] = place;
  }

  getFileName() {
    return this.isEval() ? undefined : this.#file;
  }

  getScriptNameOrSourceURL() {
    return this.getFileName();
  }

  getLineNumber() {
    return this.#line;
  }

  getColumnNumber() {
    return this.#column;
  }

  getEnclosingLineNumber() {
    return native.locate(this.#function, 0)?.[3] ?? null;
  }

  getEnclosingColumnNumber() {
    return native.locate(this.#function, 0)?.[4] ?? null;
  }

  getFunctionName() {
    const name = this.#function && Object.getOwnPropertyDescriptor(this.#function, "name")?.value;
    if (typeof name === "string" && name && name !== "<eval>") return name;
    return this.isEval() ? "eval" : null;
  }

  getEvalOrigin() {
    return this.isEval() ? `${EVAL}<anonymous> (${this.#file.slice(EVAL.length)})` : undefined;
  }

  isEval() {
    return this.#file?.startsWith(EVAL) ?? false;
  }

  isConstructor() {
    return this.#isConstructor;
  }

  // These two give nothing, as for strict code in V8.
  getThis() {}

  getFunction() {}

  getTypeName() {
    if (this.isToplevel() || this.#isConstructor) return null;
    const receiver = Object(this.#receiver);
    const type = typeof receiver === "function" ? receiver : plainValue(receiver, "constructor");
    return (
      (typeof type === "function" && plainValue(type, "name")) ||
      (typeof receiver === "function" ? "Function" : "Object")
    );
  }

  getMethodName() {
    const name = this.getFunctionName();
    return name && !this.isToplevel() && plainValue(Object(this.#receiver), name) === this.#function ? name : null;
  }

  getPromiseIndex() {
    return null;
  }

  isToplevel() {
    const receiver = this.#receiver;
    return receiver === undefined || receiver === null || plainValue(Object(receiver), "globalThis") === receiver;
  }

  isNative() {
    return false;
  }

  isAsync() {
    return false;
  }

  isPromiseAll() {
    return false;
  }

  toString() {
    return describeFrame(this, [this.#file, this.#line, this.#column]);
  }
}

function describeFrame(site, [file, line, column]) {
  const source = site.isEval() ? `${site.getEvalOrigin()}, <anonymous>` : file;
  const place = source ? `${source}:${line}:${column}` : "<anonymous>";
  const [owner, own] = [site.isConstructor() ? "new " : site.getTypeName()?.concat("."), site.getFunctionName()];
  const name = owner ? owner + (own ?? "<anonymous>") : own;
  return name ? `${name} (${place})` : place;
}

function callSites(frames) {
  const sites = [];
  for (let index = 0; index < frames.length; index += 4) {
    const [callee, position, isConstructor, receiver] = frames.slice(index, index + 4);
    const ofSyntax = typeof callee === "string";
    const place = ofSyntax ? frames.slice(index, index + 3) : native.locate(callee, position);
    if (!place && (UNSEEN.includes(callee.name) || native[callee.name] === callee)) continue;
    sites.push(ofSyntax ? new CallSite(null, place, false) : new CallSite(callee, place, isConstructor, receiver));
  }
  return sites;
}

function firstLine(error) {
  try {
    const line = errorToString.call(error);
    const shownCode = codes.get(error);
    return shownCode ? line.replace(/^\w+/, `$& [${shownCode}]`) : line;
  } catch {
    return "<error>";
  }
}

// Errors of Node's own show their code in the first line.
const codes = new WeakMap();

// Native frames and the layer's are left out, since they are not the ones that Node would show.
function ErrorPrepareStackTrace(error, sites) {
  const lines = [firstLine(error)];
  for (const site of sites) {
    const file = site.getFileName();
    if (file ? file.startsWith("node:") : !site.isEval()) continue;
    const original = file && settings.mapPlace?.(file, site.getLineNumber(), site.getColumnNumber());
    lines.push(`    at ${original ? describeFrame(site, original) : site}`);
  }
  return lines.join("\n");
}

function formatStack(error, frames, RealmError) {
  const custom = [RealmError, MainError].map((Type) => Type.prepareStackTrace).find((f) => typeof f === "function");
  if (preparing || !custom) return ErrorPrepareStackTrace(error, callSites(frames));
  preparing = true;
  try {
    return custom.call(RealmError, error, callSites(frames));
  } finally {
    preparing = false;
  }
}

// The engine's commonest messages, and V8's, which scripts test for.
const V8_WORDING = [
  [/^cannot read property '(.*)' of (undefined|null)$/s, "Cannot read properties of $2 (reading '$1')"],
  [/^cannot set property '(.*)' of (undefined|null)$/s, "Cannot set properties of $2 (setting '$1')"],
  [/^circular reference$/, "Converting circular structure to JSON"],
  [/^invalid array length$/, "Invalid array length"],
  [/^Date value is NaN$/, "Invalid time value"],
  [/^unexpected token in expression: ''$/, "Unexpected end of input"],
  [/^unexpected token in expression: (.*)$/s, "Unexpected token $1"],
  [/^([\w$]+) is not initialized$/, "Cannot access '$1' before initialization"],
  [/^redeclaration of '(.*)'$/, "Identifier '$1' has already been declared"],
  [/^unsupported keyword: export$/, "Unexpected token 'export'"],
  [/^import.meta only valid in module code$/, "Cannot use 'import.meta' outside a module"],
];

const OF_COMMON_JS = /^(require|module|exports|__filename|__dirname) is not defined$/;

function reword(error, frames) {
  if (native.kindOf(error) !== "Error") return;
  const { message } = error;
  const rewording = V8_WORDING.find(([pattern]) => pattern.test(message));
  if (rewording) error.message = message.replace(...rewording);
  else if (message === "not a function")
    error.message = `${calleeText(frames) ?? "(intermediate value)"} is not a function`;
  else if (OF_COMMON_JS.test(message) && native.locate(frames[0], 0)?.[0].startsWith("file:"))
    error.message += ` in ES module scope${message.startsWith("require") ? ", you can use import instead" : ""}`;
}

// What was being called, read from the source at the failing frame's place.
function calleeText([caller, position]) {
  const place = native.locate(caller, position);
  if (!place) return undefined;
  const [, line, column, firstLine, firstColumn] = place;
  const text = Function.prototype.toString.call(caller).split("\n", line - firstLine + 1)[line - firstLine] ?? "";
  const at = column - (line === firstLine ? firstColumn : 1);
  const name = /^[\w$#]+(?=\s*[(`])/.exec(text.slice(at, at + 200))?.[0];
  const owners = /[\w$#.?]*$/.exec(text.slice(Math.max(at - 100, 0), at))[0];
  return name && (owners + name).replace(/^\??\./, "(intermediate value)$&");
}

// The engine keeps these three in accessors, where V8 has plain properties or none.
function prepareErrors(RealmError) {
  delete RealmError.prototype.stack;
  delete RealmError.prepareStackTrace;
  Object.defineProperty(RealmError, "stackTraceLimit", { value: 10, writable: true, enumerable: true });
  if (RealmError === MainError) hide(RealmError, "prepareStackTrace", ErrorPrepareStackTrace);
}

module.exports = { hooks: { formatStack, reword }, prepareErrors, settings, codes };
