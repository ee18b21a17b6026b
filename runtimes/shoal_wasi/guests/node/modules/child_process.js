// Runs other commands of the sandbox.
const { Buffer } = require("buffer");
const EventEmitter = require("events");
const { collect, inheritedOptions, readArguments, spawnError, start } = require("internal/children");
const { ReadStream, WriteStream, readChunk, stopBlocking } = require("internal/descriptors");
const { bindings } = require("internal/builtins");
const { hide } = require("internal/define");
const { bytesOf } = require("internal/encodings");
const { AbortError, coded, errno } = require("internal/errors");
const loop = require("internal/loop");
const { signalNumber } = require("internal/signals");

const LONGEST_PAUSE_MS = 20;
const MAX_BUFFER = 1 << 20;

const decoded = (bytes, encoding) => (encoding && encoding !== "buffer" ? bytes.toString(encoding) : bytes);

// Feeds the child and drains it together, so that neither waits for the other. Returns what each pipe gave.
function exchange(pipes, input, deadline, room) {
  const received = pipes.map((fd, index) => (fd === undefined || index === 0 ? null : []));
  const open = new Set(pipes.filter((fd) => fd !== undefined));
  if (open.has(pipes[0])) stopBlocking(pipes[0]);
  while (open.size && loop.now() < deadline && room.bytes >= 0) {
    const wanted = [...open].map((fd) => [fd, fd === pipes[0] ? loop.POLL_OUT : loop.POLL_IN]);
    for (const [fd] of loop.poll(wanted, deadline === Infinity ? -1 : Math.max(Math.ceil(deadline - loop.now()), 0))) {
      if (fd === pipes[0]) {
        const size = native.write(fd, input);
        input = input.subarray(size === errno.EPIPE ? input.length : Math.max(size, 0));
        if (input.length) continue;
      } else {
        const chunk = readChunk(fd);
        room.bytes -= chunk?.length ?? 0;
        if (chunk && received[pipes.indexOf(fd)].push(chunk)) continue;
      }
      open.delete(fd);
      native.close(fd);
    }
  }
  for (const fd of open) native.close(fd);
  return received.map((chunks) => chunks && Buffer.concat(chunks));
}

function runToEnd(options) {
  const deadline = options.timeout ? loop.now() + options.timeout : Infinity;
  const input = bytesOf(options.input ?? "");
  let { pid = 0, pipes, error } = start(options, "spawnSync");
  const room = { bytes: options.maxBuffer ?? MAX_BUFFER };
  const output = exchange(pipes, input, deadline, room).map((bytes) => bytes && decoded(bytes, options.encoding));
  if (error) return { error, status: null, signal: null, output: null, pid, stdout: null, stderr: null };

  function stop(reason) {
    error = spawnError(reason, "spawnSync", options.args);
    native.kill(pid, signalNumber(options.killSignal ?? "SIGTERM"));
  }
  if (room.bytes < 0) stop(errno.ENOBUFS);
  let ending;
  while (!(ending = collect(pid, deadline === Infinity || Boolean(error)))) {
    if (loop.now() < deadline) loop.poll([], 1);
    else stop(errno.ETIMEDOUT);
  }
  return { ...(error && { error }), ...ending, output, pid, stdout: output[1], stderr: output[2] };
}

bindings.spawn_sync = { spawn: runToEnd };
const spawnSync = (file, args, options) => bindings.spawn_sync.spawn(readArguments(file, args, options));

function outputOrThrow(result, command, options) {
  if (!options?.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  const {
    error = new Error(`Command failed: ${command}${result.stderr?.length ? `\n${result.stderr}` : ""}`),
    ...details
  } = result;
  throw Object.assign(error, details);
}

function execSync(command, options) {
  return outputOrThrow(spawnSync(command, { shell: true, ...options }), command, options);
}

function execFileSync(file, args, options) {
  if (!Array.isArray(args)) return execFileSync(file, [], args ?? options);
  return outputOrThrow(spawnSync(file, args, options), [file, ...args].join(" "), options);
}

// An "ipc" entry becomes two pipes: one in its place, and one after all the others.
function withChannel(options) {
  const place = Array.isArray(options.stdio) ? options.stdio.indexOf("ipc") : -1;
  if (place < 0) return options;
  const padded = [...options.stdio, ...Array(Math.max(3 - options.stdio.length, 0))];
  const stdio = [...padded.with(place, "raw-input"), "raw-output"];
  const variables = [
    `NODE_CHANNEL_FD=${place}:${stdio.length - 1}`,
    `NODE_CHANNEL_SERIALIZATION_MODE=${options.serialization ?? "json"}`,
  ];
  return { ...options, stdio, envPairs: [...options.envPairs, ...variables], channelAt: [place, stdio.length - 1] };
}

class ChildProcess extends EventEmitter {
  #awaited; // its exit, and the closing of each of its outputs
  #channel;
  #timer;
  #poller;
  #isReferenced = true;
  connected = false;
  exitCode = null;
  signalCode = null;
  killed = false;

  spawn(given) {
    const options = withChannel(given);
    const { pid, pipes, error } = start(options, "spawn");
    Object.assign(this, { pid, spawnfile: options.file, spawnargs: options.args });
    hide(this, "_descriptors", pipes);
    this.stdio = pipes.map((fd, index) => {
      if (fd === undefined || options.stdio?.[index]?.startsWith?.("raw-")) return null;
      return index ? new ReadStream(fd) : new WriteStream(fd, { yields: true });
    });
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    const outputs = this.stdio.slice(1).filter(Boolean);
    this.#awaited = outputs.length + 1;
    for (const output of outputs) output.on("close", () => this.#closeOne()).read(0);
    if (options.channelAt) {
      const ends = options.channelAt.map((index) => pipes[index]);
      this.#channel = require("internal/ipc").connectToChild(this, ends, options.serialization);
      this.stdio.pop();
    }
    if (options.timeout) this.#timer = loop.timers.setTimeout(() => this.kill(options.killSignal), options.timeout);
    const abort = () => this.kill(options.killSignal) && this.emit("error", new AbortError(options.signal));
    options.signal?.addEventListener("abort", abort);
    loop.nextTick(() => {
      this.emit(...(error ? ["error", error] : ["spawn"]));
      if (error) return this.#ended({ status: error.errno, signal: null }, false);
      if (options.signal?.aborted) abort();
      return this.#lookAfter(1);
    });
  }

  // The loop can wait only for descriptors and timers, so a child is asked after ever longer pauses.
  #lookAfter(pause) {
    this.#poller?.close();
    this.#poller = loop.timers.setTimeout(() => {
      const ending = collect(this.pid, false);
      if (!ending) return this.#lookAfter(Math.min(2 * pause, LONGEST_PAUSE_MS));
      this.#poller = null;
      this.#channel?.drain();
      return loop.nextTick(() => this.#ended(ending, true));
    }, pause);
    if (!this.#isReferenced) this.#poller.unref();
  }

  #ended({ status, signal }, ran) {
    [this.exitCode, this.signalCode] = [status, signal];
    this.#timer?.close();
    this.stdin?.destroy();
    if (ran) this.emit("exit", status, signal);
    loop.nextTick(() =>
      this.stdio.slice(1).forEach((output) => output && !output.listenerCount("readable") && output.resume()),
    );
    this.#closeOne();
  }

  #closeOne() {
    if (!--this.#awaited) this.emit("close", this.exitCode, this.signalCode);
    else if (this.#poller) this.#lookAfter(1);
  }

  kill(signal = "SIGTERM") {
    const isRunning = this.pid !== undefined && this.exitCode === null && this.signalCode === null;
    const sent = isRunning && native.kill(this.pid, signalNumber(signal)) === 0;
    this.killed ||= sent;
    return sent;
  }

  ref() {
    this.#isReferenced = true;
    this.#poller?.ref();
  }

  unref() {
    this.#isReferenced = false;
    this.#poller?.unref();
  }

  [Symbol.dispose]() {
    this.kill();
  }
}

function spawn(file, args, options) {
  const child = new ChildProcess();
  child.spawn(readArguments(file, args, options));
  return child;
}

function fork(file, args, given) {
  if (!Array.isArray(args) && args !== undefined && args !== null) return fork(file, [], args);
  const { execPath = process.execPath, execArgv = inheritedOptions(), silent, ...options } = given ?? {};
  const chosen = options.stdio ?? (silent ? "pipe" : "inherit");
  const stdio = typeof chosen === "string" ? [chosen, chosen, chosen, "ipc"] : chosen;
  if (!stdio.includes("ipc"))
    throw coded(
      Error,
      "ERR_CHILD_PROCESS_IPC_REQUIRED",
      "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio",
    );
  const script = typeof file === "string" ? file : require("url").fileURLToPath(file);
  return spawn(execPath, [...execArgv, script, ...(args ?? [])], { ...options, stdio, shell: false });
}

function execFile(file, ...rest) {
  const callback = typeof rest.at(-1) === "function" ? rest.pop() : null;
  const args = Array.isArray(rest[0]) ? rest.shift() : [];
  const { encoding = "utf8", maxBuffer = MAX_BUFFER, stdio, ...options } = rest.find(Boolean) ?? {};
  const child = spawn(file, args, options);
  const received = [[], []];
  let failure = null;
  [child.stdout, child.stderr].forEach((stream, index) => {
    if (encoding && encoding !== "buffer") stream.setEncoding(encoding);
    let room = maxBuffer;
    stream.on("data", (chunk) => {
      const bytes = Buffer.from(chunk, encoding);
      received[index].push(bytes.subarray(0, Math.max(room, 0)));
      if ((room -= bytes.length) >= 0) return;
      const message = `${index ? "stderr" : "stdout"} maxBuffer length exceeded`;
      failure ??= coded(RangeError, "ERR_CHILD_PROCESS_STDIO_MAXBUFFER", message);
      stream.destroy();
      child.kill(options.killSignal);
    });
  });
  child.on("error", (error) => (failure = error));
  return child.on("close", (code, signal) => {
    const [stdout, stderr] = received.map((chunks) => decoded(Buffer.concat(chunks), encoding));
    const cmd = [file, ...args].join(" ");
    if (code !== 0)
      failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), {
        code,
        killed: child.killed,
        signal,
        cmd,
      });
    callback?.(failure, stdout, stderr);
  });
}

function exec(command, ...rest) {
  const options = typeof rest[0] === "function" ? {} : rest.shift();
  return execFile(command, { shell: true, ...options }, ...rest);
}

for (const run of [exec, execFile]) {
  run[Symbol.for("nodejs.util.promisify.custom")] = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    promise.child = run(...args, (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }),
    );
    return promise;
  };
}

module.exports = { ChildProcess, fork, spawn, spawnSync, exec, execSync, execFile, execFileSync };
