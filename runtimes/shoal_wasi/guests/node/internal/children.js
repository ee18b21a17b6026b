// Starts a command of the sandbox, and collects its status.
const { bytesOf } = require("internal/encodings");
const { check, coded, errno, invalidValue, systemError } = require("internal/errors");
const { signalName } = require("internal/signals");
const { become, credentials } = require("internal/users");

const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

const joined = (strings) => bytesOf(strings.map((string) => `${string}\0`).join(""));

// The result has the fields that Node gives its own internals, since coverage tools change them on the way.
function readArguments(file, args, options) {
  if (!Array.isArray(args) && args !== undefined && args !== null) return readArguments(file, [], args);
  const argv = [file, ...(args ?? [])].map(String);
  if (argv.some((word) => word.includes("\0")))
    throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "An argument must be a string without null bytes");
  const { shell, argv0, env, cwd } = options ?? {};
  const words = shell ? [shell === true ? "/bin/sh" : shell, "-c", argv.join(" ")] : argv;
  const envPairs = Object.entries(env ?? process.env).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${value}`],
  );
  const folder = cwd?.href ? require("url").fileURLToPath(String(cwd)) : cwd;
  return { ...options, file: words[0], args: words.with(0, argv0 ?? words[0]), envPairs, cwd: folder };
}

// For each of the child's descriptors: `theirs`, which it gets; and for a pipe, `ours`.
// "raw-input" and "raw-output" are pipes that the caller uses without a stream.
function openStdio(stdio = "pipe") {
  const choices =
    typeof stdio === "string" ? [stdio, stdio, stdio] : [0, 1, 2].map((fd) => stdio[fd]).concat(stdio.slice(3));
  return choices.map((given, fd) => {
    const choice = given ?? (fd < 3 ? "pipe" : "ignore");
    if (choice === "inherit") return { theirs: fd };
    if (choice === "ignore") return { theirs: require("fs").openSync("/dev/null", "r+"), temporary: true };
    if (typeof choice !== "string") return { theirs: choice.fd ?? choice };
    if (!["pipe", "overlapped", "raw-input", "raw-output"].includes(choice)) throw invalidValue("stdio", choice);
    const ends = new Int32Array(2);
    check(native.pipe(new Uint8Array(ends.buffer)), "pipe");
    const childReads = fd === 0 || choice === "raw-input";
    return { theirs: ends[childReads ? 0 : 1], ours: ends[childReads ? 1 : 0], temporary: true };
  });
}

// This process's own options, less those that name the program.
function inheritedOptions() {
  const words = process.execArgv;
  const takesValue = (word) => /^(-e|-p|-pe|--eval|--print|--input-type)$/.test(word);
  return words.filter(
    (word, index) => !takesValue(word.split("=")[0]) && !takesValue(words[index - 1]) && word !== "--test",
  );
}

// Returns our end of each pipe, with a `pid` or else an `error`.
function start({ file, args, cwd, envPairs, stdio, uid, gid }, syscall) {
  const channels = openStdio(stdio);
  const fds = new Uint8Array(Int32Array.from(channels.flatMap(({ theirs }, fd) => [fd, theirs])).buffer);
  const searchPath = envPairs.findLast((pair) => pair.startsWith("PATH="))?.slice(5) ?? DEFAULT_PATH;
  const own = (uid ?? gid ?? null) === null ? null : credentials();
  const others = own?.[0] ? own.slice(2) : [];
  let pid = (own && become([uid ?? own[0], gid ?? own[1], ...others])) || errno.ENOENT;
  for (const path of file.includes("/") ? [file] : searchPath.split(":").map((entry) => `${entry || "."}/${file}`)) {
    if (pid === errno.ENOENT || pid === errno.ENOTDIR)
      pid = native.spawn(path, joined(args), joined(envPairs), cwd ?? "", fds, 0);
  }
  if (own) become(own);
  for (const { theirs, temporary } of channels) if (temporary) native.close(theirs);
  const pipes = channels.map(({ ours }) => ours);
  return pid > 0 ? { pid, pipes } : { error: spawnError(pid, syscall, args.with(0, file)), pipes };
}

function spawnError(result, syscall, [path, ...spawnargs]) {
  const { code } = systemError(result, syscall);
  return Object.assign(new Error(`${syscall} ${path} ${code}`), {
    errno: result,
    code,
    syscall: `${syscall} ${path}`,
    path,
    spawnargs,
  });
}

// Returns `null` while the child is running.
function collect(pid, block) {
  const status = new Int32Array(1);
  if (native.wait(pid, Number(block), new Uint8Array(status.buffer)) <= 0) return null;
  const signal = signalName(status[0] & 0x7f);
  return { status: signal ? null : status[0] >> 8, signal };
}

module.exports = { readArguments, start, collect, spawnError, inheritedOptions };
