// Starts a command of the sandbox, and collects its status.
const { bytesOf } = require("internal/encodings");
const { check, coded, errno, systemError } = require("internal/errors");
const { signalName } = require("internal/signals");
const { become, credentials } = require("internal/users");

const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

const joined = (strings) => bytesOf(strings.map((string) => `${string}\0`).join(""));

function readArguments(file, args, options) {
  if (!Array.isArray(args) && args !== undefined && args !== null) return readArguments(file, [], args);
  const argv = [file, ...(args ?? [])].map(String);
  if (argv.some((word) => word.includes("\0")))
    throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "An argument must be a string without null bytes");
  const { shell } = options ?? {};
  return { ...options, argv: shell ? [shell === true ? "/bin/sh" : shell, "-c", argv.join(" ")] : argv };
}

// For each of the child's descriptors: `theirs`, which it gets; and for a pipe, `ours`.
function openStdio(stdio = "pipe") {
  const choices =
    typeof stdio === "string" ? [stdio, stdio, stdio] : [0, 1, 2].map((fd) => stdio[fd]).concat(stdio.slice(3));
  return choices.map((choice, fd) => {
    if (choice === "inherit") return { theirs: fd };
    if (choice === "ignore") return { theirs: require("fs").openSync("/dev/null", "r+"), temporary: true };
    if (choice === "ipc")
      throw coded(Error, "ERR_FEATURE_UNAVAILABLE_ON_PLATFORM", "IPC channels are not supported in this sandbox");
    if (choice !== "pipe" && choice !== undefined && choice !== null) return { theirs: choice.fd ?? choice };
    const ends = new Int32Array(2);
    check(native.pipe(new Uint8Array(ends.buffer)), "pipe");
    return { theirs: ends[fd ? 1 : 0], ours: ends[fd ? 0 : 1], temporary: true };
  });
}

// Returns our end of each pipe, with a `pid` or else an `error`.
function start({ argv, cwd = "", env = process.env, stdio, uid, gid }, syscall) {
  const [file] = argv;
  const channels = openStdio(stdio);
  const fds = new Uint8Array(Int32Array.from(channels.flatMap(({ theirs }, fd) => [fd, theirs])).buffer);
  const variables = joined(
    Object.entries(env)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${value}`),
  );
  const folder = cwd instanceof URL ? require("url").fileURLToPath(cwd) : (cwd ?? "");
  const own = (uid ?? gid ?? null) === null ? null : credentials();
  const others = own?.[0] ? own.slice(2) : [];
  let pid = (own && become([uid ?? own[0], gid ?? own[1], ...others])) || errno.ENOENT;
  for (const path of file.includes("/")
    ? [file]
    : (env.PATH ?? DEFAULT_PATH).split(":").map((entry) => `${entry || "."}/${file}`)) {
    if (pid === errno.ENOENT || pid === errno.ENOTDIR)
      pid = native.spawn(path, joined(argv), variables, folder, fds, 0);
  }
  if (own) become(own);
  for (const { theirs, temporary } of channels) if (temporary) native.close(theirs);
  const pipes = channels.map(({ ours }) => ours);
  return pid > 0 ? { pid, pipes } : { error: spawnError(pid, syscall, argv), pipes };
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

module.exports = { readArguments, start, collect, spawnError };
