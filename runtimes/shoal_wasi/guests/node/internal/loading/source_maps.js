// Source maps, for `module.SourceMap` and --enable-source-maps.
const path = require("path");
const { URL, fileURLToPath, pathToFileURL } = require("url");
const { onPaths } = require("internal/files");
const commonJs = require("internal/loading/commonjs");
const stacks = require("internal/stacks");

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const references = new Map(); // for each file's URL, what its last comment names
const maps = new Map();

// Each number is in base 32, lowest digit first, with a sixth bit that says that more follow. Its own lowest bit is its
// sign.
function numbersOf(segment) {
  const numbers = [];
  let [value, scale] = [0, 1];
  for (const character of segment) {
    const digit = DIGITS.indexOf(character);
    value += (digit & 31) * scale;
    scale *= 32;
    if (digit & 32) continue;
    numbers.push(value % 2 ? -(value - 1) / 2 : value / 2);
    [value, scale] = [0, 1];
  }
  return numbers;
}

class SourceMap {
  #lines;

  constructor(payload) {
    this.payload = payload;
    const totals = [0, 0, 0, 0, 0];
    this.#lines = payload.mappings.split(";").map((line) => {
      totals[0] = 0;
      const segments = line.split(",").filter(Boolean);
      return segments.map((segment) => numbersOf(segment).map((change, index) => (totals[index] += change)));
    });
  }

  // Lines and columns count from 0.
  findEntry(line, column) {
    let generatedLine = Math.min(line, this.#lines.length - 1);
    let segment = this.#lines[generatedLine].findLast((each) => generatedLine < line || each[0] <= column);
    while (!segment && generatedLine > 0) segment = this.#lines[--generatedLine].at(-1);
    if (!segment || segment.length < 4) return {};
    const [generatedColumn, source, originalLine, originalColumn, name] = segment;
    const { sources, names } = this.payload;
    return {
      generatedLine,
      generatedColumn,
      originalSource: sources[source],
      originalLine,
      originalColumn,
      name: names?.[name],
    };
  }

  findOrigin(line, column) {
    const entry = this.findEntry(line - 1, column - 1);
    if (entry.originalSource === undefined) return {};
    const lineNumber = entry.originalLine + line - entry.generatedLine;
    const columnNumber = entry.originalColumn + column - entry.generatedColumn;
    return { name: entry.name, fileName: entry.originalSource, lineNumber, columnNumber };
  }
}

const asUrl = (file) => (path.isAbsolute(file) ? pathToFileURL(file).href : file);

function readMap(url) {
  const reference = references.get(url);
  const inline = /^data:[^,]*;base64,(.*)/.exec(reference)?.[1];
  const base = inline ? url : new URL(reference, url).href;
  const payload = JSON.parse(inline ? Buffer.from(inline, "base64") : onPaths.readFile(fileURLToPath(base)));
  const sources = payload.sources.map((source) => new URL((payload.sourceRoot ?? "") + source, base).href);
  return new SourceMap({ ...payload, sources, sourceRoot: "" });
}

function findSourceMap(file) {
  const url = asUrl(file);
  if (references.has(url) && !maps.has(url)) {
    try {
      maps.set(url, readMap(url));
    } catch {
      maps.set(url, undefined); // As in Node, a map that is missing or damaged is passed over.
    }
  }
  return maps.get(url);
}

function noteSource(file, source) {
  const reference = /^\/\/# sourceMappingURL=(\S+)/.exec(
    source.slice(source.lastIndexOf("//# sourceMappingURL=")),
  )?.[1];
  if (reference) references.set(asUrl(file), reference);
}

function mapPlace(file, line, column) {
  const {
    originalSource: source,
    originalLine,
    originalColumn,
  } = findSourceMap(file)?.findEntry(line - 1, column - 1) ?? {};
  return source && [source.startsWith("file:") ? fileURLToPath(source) : source, originalLine + 1, originalColumn + 1];
}

function setEnabled(enabled) {
  commonJs.settings.onSource = enabled ? noteSource : null;
  stacks.settings.mapPlace = enabled ? mapPlace : null;
}

module.exports = { SourceMap, findSourceMap, setEnabled };
