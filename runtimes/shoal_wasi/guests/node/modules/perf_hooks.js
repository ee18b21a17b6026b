// The time since this run started, and marks and measures of it.
const process = require("process");
const { refusals } = require("internal/errors");
const { timers } = require("internal/loop");

const observers = new Set();
let entries = [];

class PerformanceEntry {
  constructor(name, entryType, startTime, duration, detail = null) {
    Object.assign(this, { name, entryType, startTime, duration, detail });
  }

  toJSON() {
    return { ...this };
  }
}
class PerformanceMark extends PerformanceEntry {}
class PerformanceMeasure extends PerformanceEntry {}

const listOf = (getEntries) => ({
  getEntries: () => getEntries().toSorted((a, b) => a.startTime - b.startTime),
  getEntriesByType: (type) => getEntries().filter((entry) => entry.entryType === type),
  getEntriesByName: (name, type) =>
    getEntries().filter((entry) => entry.name === name && (type ?? entry.entryType) === entry.entryType),
});

class PerformanceObserver {
  static supportedEntryTypes = ["function", "mark", "measure"];
  #callback;
  #types = [];
  #waiting = [];

  constructor(callback) {
    this.#callback = callback;
  }

  observe({ type, entryTypes = [...this.#types, type] }) {
    this.#types = entryTypes;
    observers.add(this);
  }

  disconnect() {
    observers.delete(this);
  }

  takeRecords() {
    return this.#waiting.splice(0);
  }

  #deliver() {
    const taken = this.takeRecords();
    if (taken.length && observers.has(this))
      this.#callback(
        listOf(() => taken),
        this,
      );
  }

  static tell(entry) {
    for (const observer of observers)
      if (observer.#types.includes(entry.entryType) && observer.#waiting.push(entry) === 1)
        timers.setImmediate(() => observer.#deliver());
    return entry;
  }
}

const { uptime } = process;
const now = () => uptime() * 1000;
const record = (entry) => (entries.push(entry), PerformanceObserver.tell(entry));
const clearer = (type) => (name) =>
  void (entries = entries.filter((entry) => entry.entryType !== type || (name ?? entry.name) !== entry.name));

function timeOf(mark) {
  if (typeof mark !== "string") return mark;
  const found = entries.findLast((entry) => entry.entryType === "mark" && entry.name === mark);
  if (!found) throw new DOMException(`The "${mark}" performance mark has not been set`, "SyntaxError");
  return found.startTime;
}

function measure(name, first, last) {
  const { start, end, duration, detail } = typeof first === "object" ? first : { start: first, end: last };
  const to = timeOf(end) ?? (start !== undefined && duration !== undefined ? timeOf(start) + duration : now());
  const from = timeOf(start) ?? (duration === undefined ? 0 : to - duration);
  return record(new PerformanceMeasure(name, "measure", from, to - from, detail));
}

function timerify(work) {
  return function (...args) {
    const start = now();
    const result = work.apply(this, args);
    PerformanceObserver.tell(new PerformanceEntry(work.name, "function", start, now() - start, args));
    return result;
  };
}

const performance = {
  now,
  get timeOrigin() {
    return Date.now() - now();
  },
  mark: (name, options) => record(new PerformanceMark(name, "mark", options?.startTime ?? now(), 0, options?.detail)),
  measure,
  clearMarks: clearer("mark"),
  clearMeasures: clearer("measure"),
  timerify,
  ...listOf(() => entries),
};

module.exports = {
  performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  constants: {},
  ...refusals("perf_hooks", "monitorEventLoopDelay createHistogram"),
};
