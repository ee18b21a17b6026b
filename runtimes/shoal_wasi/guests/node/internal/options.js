// Node's own options, from the command line and from NODE_OPTIONS.
const USAGE = `Usage: node [options] [script.js | - ] [arguments]
QuickJS, with a layer that follows Node 20.

  -e, --eval=CODE              run this code
  -p, --print=CODE             run this code and print its value
  -c, --check                  check the syntax, and run nothing
  -r, --require=MODULE         load this first, as require() does
  --import=MODULE              load this first, as import does
  --loader=MODULE              register these module hooks
  -C, --conditions=NAME        add a condition for "exports" and "imports"
  --input-type=TYPE            read --eval or stdin as "module" or "commonjs"
  --env-file=FILE              take environment variables from a file
  --enable-source-maps         show original places in stack traces
  --unhandled-rejections=MODE  throw, strict, warn, warn-with-error-code or none
  --test                       run test files
  -v, --version
`;
const ALIASES = {
  __proto__: null,
  "-e": "--eval",
  "-p": "--print",
  "-pe": "--print",
  "-c": "--check",
  "-r": "--require",
  "-C": "--conditions",
  "-v": "--version",
  "-h": "--help",
  "--experimental-loader": "--loader",
};
const named = (text) => text.split(/\s+/).map((name) => `--${name}`);
const LISTS = named("require import loader conditions env-file env-file-if-exists disable-warning test-name-pattern");
const WITH_VALUE = named(`eval input-type unhandled-rejections stack-trace-limit title test-reporter test-timeout
  test-concurrency test-reporter-destination`);
const SWITCHES = named(`print check version help test test-only test-force-exit enable-source-maps expose-gc no-warnings
  no-deprecation throw-deprecation trace-deprecation trace-warnings preserve-symlinks experimental-vm-modules
  no-experimental-require-module`);
// Each asks for what is already so: the heap and the stack have no limit but the sandbox's, and nothing is
// experimental.
const ALREADY_SO = named(`max-old-space-size max-semi-space-size stack-size trace-uncaught pending-deprecation no-addons
  harmony jitless dns-result-order experimental-modules experimental-json-modules experimental-detect-module
  experimental-require-module experimental-import-meta-resolve experimental-fetch experimental-global-webcrypto
  experimental-top-level-await experimental-worker experimental-specifier-resolution es-module-specifier-resolution`);
const REFUSED = named(`inspect inspect-brk inspect-port watch watch-path prof cpu-prof heap-prof interactive
  experimental-test-coverage experimental-permission`);
const REJECTION_MODES = ["throw", "strict", "warn", "warn-with-error-code", "none"];

const options = Object.fromEntries(LISTS.map((name) => [name, []]));

// Takes the options from the front of `words`, and returns them as they were given. `refuse` does not return.
function takeOptions(words, refuse) {
  const all = [...words];
  let count = 0;
  while (words.length && /^-./.test(words[0])) {
    const word = words.shift();
    if (word === "--") break;
    const [, given, attached] = /^([^=]*)(?:=(.*))?$/s.exec(word);
    const name = ALIASES[given] ?? given.replaceAll("_", "-");
    if (name === "--print" && (attached !== undefined || (words.length && !["-e", "--eval"].includes(words[0])))) {
      Object.assign(options, { "--print": true, "--eval": attached ?? words.shift() });
    } else if (WITH_VALUE.includes(name) || LISTS.includes(name)) {
      const value = attached ?? words.shift() ?? refuse(`${given} requires an argument`);
      if (name === "--unhandled-rejections" && !REJECTION_MODES.includes(value)) refuse(`invalid value for ${name}`);
      options[name] = LISTS.includes(name) ? [...options[name], value] : value;
    } else if (SWITCHES.includes(name)) {
      options[name] = true;
    } else if (!ALREADY_SO.includes(name)) {
      refuse(REFUSED.includes(name) ? `${name} is not available in this sandbox` : `bad option: ${word}`);
    }
    count = all.length - words.length;
  }
  return all.slice(0, count);
}

// NODE_OPTIONS has words between spaces, which double quotes can hold together.
const splitOptions = (text) =>
  (text.match(/(?:"(?:\\.|[^"\\])*"|[^\s"])+/g) ?? []).map((word) => word.replace(/\\(.)|"/g, "$1"));

module.exports = {
  USAGE,
  options,
  takeOptions,
  splitOptions,
  known: [...LISTS, ...WITH_VALUE, ...SWITCHES, ...ALREADY_SO],
};
