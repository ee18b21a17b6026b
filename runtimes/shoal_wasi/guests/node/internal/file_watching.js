// `fs.watch` and `fs.watchFile`. The sandbox tells of no changes, so both look again and again.
const EventEmitter = require("events");
const paths = require("path");
const { Stats } = require("internal/file_types");
const { onPaths, optionsOf, pathOf } = require("internal/files");
const { timers } = require("internal/loop");

const WATCH_INTERVAL_MS = 100;
const statWatchers = new Map();

class Watcher extends EventEmitter {
  #timer;

  constructor(look, interval, persistent) {
    super();
    this.#timer = timers.setInterval(look, interval);
    if (!persistent) this.unref();
  }

  close() {
    this.#timer.close();
    process.nextTick(() => this.emit("close"));
  }

  ref() {
    return (this.#timer.ref(), this);
  }

  unref() {
    return (this.#timer.unref(), this);
  }
}

const statOf = (path) => onPaths.stat(path, { throwIfNoEntry: false }) ?? new Stats(Array(12).fill(0));
const stampOf = ({ ino, size, mtimeMs, ctimeMs }) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`;

function survey(root, recursive) {
  const status = statOf(root);
  if (!status.isDirectory()) return new Map(status.ino ? [[paths.basename(root), stampOf(status)]] : []);
  const entries = onPaths.readdir(root, { recursive }).map((name) => [name, statOf(`${root}/${name}`)]);
  return new Map(entries.map(([name, each]) => [name, each.isDirectory() ? "" : stampOf(each)]));
}

function watch(path, ...rest) {
  const listener = typeof rest.at(-1) === "function" ? rest.pop() : null;
  const { recursive = false, persistent = true, signal } = optionsOf(rest[0]);
  const root = paths.resolve(pathOf(path));
  onPaths.access(path);
  let known = survey(root, recursive);
  function look() {
    const before = known;
    known = survey(root, recursive);
    for (const name of new Set([...before.keys(), ...known.keys()])) {
      if (before.has(name) !== known.has(name)) watcher.emit("change", "rename", name);
      else if (before.get(name) !== known.get(name)) watcher.emit("change", "change", name);
    }
  }
  const watcher = new Watcher(look, WATCH_INTERVAL_MS, persistent);
  signal?.addEventListener("abort", () => watcher.close());
  return listener ? watcher.on("change", listener) : watcher;
}

function watchFile(path, ...rest) {
  const listener = rest.pop();
  const { interval = 5007, persistent = true } = rest[0] ?? {};
  const file = paths.resolve(pathOf(path));
  let known = statOf(file);
  function look() {
    const before = known;
    known = statOf(file);
    if (stampOf(before) !== stampOf(known)) statWatchers.get(file).emit("change", known, before);
  }
  if (!statWatchers.has(file)) statWatchers.set(file, new Watcher(look, interval, persistent));
  return statWatchers.get(file).on("change", listener);
}

function unwatchFile(path, listener) {
  const file = paths.resolve(pathOf(path));
  const watcher = statWatchers.get(file);
  if (!watcher || (listener && watcher.removeListener("change", listener).listenerCount("change"))) return;
  watcher.close();
  statWatchers.delete(file);
}

module.exports = { watch, watchFile, unwatchFile };
