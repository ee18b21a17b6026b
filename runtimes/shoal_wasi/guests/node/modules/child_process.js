// Runs other commands of the sandbox.
const { Buffer } = require("buffer");
const EventEmitter = require("events");
const { collect, readArguments, spawnError, start } = require("internal/children");
const { ReadStream, WriteStream, readChunk, stopBlocking } = require("internal/descriptors");
const { bytesOf } = require("internal/encodings");
const { errno } = require("internal/errors");
const loop = require("internal/loop");
const { signalNumber } = require("internal/signals");

const LONGEST_PAUSE_MS = 20;

const decoded = (bytes, encoding) => (encoding && encoding !== "buffer" ? bytes.toString(encoding) : bytes);

// Feeds the child and drains it together, so that neither waits for the other. Returns what each pipe gave.
function exchange(pipes, input, deadline) {
  const received = pipes.map((fd, index) => (fd === undefined || index === 0 ? null : []));
  const open = new Set(pipes.filter((fd) => fd !== undefined));
  if (open.has(pipes[0])) stopBlocking(pipes[0]);
  while (open.size && loop.now() < deadline) {
    const wanted = [...open].map((fd) => [fd, fd === pipes[0] ? loop.POLL_OUT : loop.POLL_IN]);
    for (const fd of loop.poll(wanted, deadline === Infinity ? -1 : Math.max(Math.ceil(deadline - loop.now()), 0))) {
      if (fd === pipes[0]) {
        const size = native.write(fd, input);
        input = input.subarray(size === errno.EPIPE ? input.length : Math.max(size, 0));
        if (input.length) continue;
      } else {
        const chunk = readChunk(fd);
        if (chunk && received[pipes.indexOf(fd)].push(chunk)) continue;
      }
      open.delete(fd);
      native.close(fd);
    }
  }
  for (const fd of open) native.close(fd);
  return received.map((chunks) => chunks && Buffer.concat(chunks));
}

function spawnSync(file, args, given) {
  const options = readArguments(file, args, given);
  const deadline = options.timeout ? loop.now() + options.timeout : Infinity;
  const input = bytesOf(options.input ?? "");
  let { pid = 0, pipes, error } = start(options, "spawnSync");
  const output = exchange(pipes, input, deadline).map((bytes) => bytes && decoded(bytes, options.encoding));
  if (error) return { error, status: null, signal: null, output: null, pid, stdout: null, stderr: null };

  let ending;
  while (!(ending = collect(pid, deadline === Infinity || Boolean(error)))) {
    if (loop.now() < deadline) {
      loop.poll([], 1);
    } else {
      error = spawnError(errno.ETIMEDOUT, "spawnSync", options.argv);
      native.kill(pid, signalNumber(options.killSignal ?? "SIGTERM"));
    }
  }
  return { ...(error && { error }), ...ending, output, pid, stdout: output[1], stderr: output[2] };
}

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

class ChildProcess extends EventEmitter {
  #awaited; // its exit, and the closing of each of its outputs
  #timer;
  exitCode = null;
  signalCode = null;
  killed = false;

  constructor(options) {
    super();
    const { pid, pipes, error } = start(options, "spawn");
    this.pid = pid;
    this.spawnargs = options.argv;
    this.stdio = pipes.map((fd, index) =>
      fd === undefined ? null : index ? new ReadStream(fd) : new WriteStream(fd, { yields: true }),
    );
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    const outputs = this.stdio.slice(1).filter(Boolean);
    this.#awaited = outputs.length + 1;
    for (const output of outputs) output.on("close", () => this.#closeOne());
    if (options.timeout) this.#timer = setTimeout(() => this.kill(options.killSignal), options.timeout);
    options.signal?.addEventListener("abort", () => this.kill(options.killSignal));
    loop.nextTick(() => {
      this.emit(...(error ? ["error", error] : ["spawn"]));
      if (error) this.#ended({ status: error.errno, signal: null }, false);
      else this.#look(1);
    });
  }

  // The loop can wait only for descriptors and timers, so a child is asked after ever longer pauses.
  #look(pause) {
    const ending = collect(this.pid, false);
    if (ending) return this.#ended(ending, true);
    this._poller = setTimeout(() => this.#look(Math.min(2 * pause, LONGEST_PAUSE_MS)), pause);
    return this._unreferenced && this._poller.unref();
  }

  #ended({ status, signal }, ran) {
    [this.exitCode, this.signalCode] = [status, signal];
    clearTimeout(this.#timer);
    this.stdin?.destroy();
    if (ran) this.emit("exit", status, signal);
    for (const output of this.stdio.slice(1)) if (output && !output.listenerCount("readable")) output.resume();
    this.#closeOne();
  }

  #closeOne() {
    if (!--this.#awaited) this.emit("close", this.exitCode, this.signalCode);
  }

  kill(signal = "SIGTERM") {
    const sent = this.pid !== undefined && native.kill(this.pid, signalNumber(signal)) === 0;
    this.killed ||= sent;
    return sent;
  }

  unref() {
    this._unreferenced = true;
    this._poller?.unref();
  }
}

const spawn = (file, args, options) => new ChildProcess(readArguments(file, args, options));

function execFile(file, ...rest) {
  const callback = typeof rest.at(-1) === "function" ? rest.pop() : null;
  const args = Array.isArray(rest[0]) ? rest.shift() : [];
  const { encoding = "utf8", stdio, ...options } = rest[0] ?? {};
  const child = spawn(file, args, options);
  const received = [[], []];
  let failure = null;
  [child.stdout, child.stderr].forEach((stream, index) => {
    if (encoding && encoding !== "buffer") stream.setEncoding(encoding);
    stream.on("data", (chunk) => received[index].push(Buffer.from(chunk, encoding)));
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

module.exports = { ChildProcess, spawn, spawnSync, exec, execSync, execFile, execFileSync };
