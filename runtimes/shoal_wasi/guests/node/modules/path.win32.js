// Windows paths, for tools that handle both kinds. Each is a root and a POSIX path with its slashes turned.
const posix = require("path");

const ROOT = /^(?:([a-z]:)|([\\/]{2}[^\\/]+[\\/]+[^\\/]+))?(.*)$/is;
const turned = (path) => path.replaceAll("/", "\\");

// Gives the drive or share, and the rest with forward slashes.
function split(path) {
  const [, drive, share, rest] = ROOT.exec(path);
  return [turned(drive ?? share ?? ""), rest.replaceAll("\\", "/") || (share ? "/" : "")];
}

function normalize(path) {
  const [device, rest] = split(path);
  return device + turned(posix.normalize(rest));
}

function resolve(...paths) {
  let [device, rest] = ["", process.cwd()];
  for (const [otherDevice, more] of paths.map(split)) {
    if (otherDevice && otherDevice.toLowerCase() !== device.toLowerCase()) [device, rest] = [otherDevice, "/"];
    rest = posix.resolve(rest, more);
  }
  return device + turned(rest);
}

function relative(from, to) {
  const [source, target] = [from, to].map((path) =>
    resolve(path)
      .split("\\")
      .filter((name, index) => name || !index),
  );
  let shared = 0;
  while (shared < source.length && source[shared].toLowerCase() === target[shared]?.toLowerCase()) shared++;
  return shared ? [...source.slice(shared).fill(".."), ...target.slice(shared)].join("\\") : resolve(to);
}

// A part of the path keeps the slashes that it was given with.
function dirname(path) {
  const [device, rest] = split(path);
  const folder = posix.dirname(rest);
  return folder === "." && !rest.startsWith("./")
    ? path.slice(0, device.length) || "."
    : path.slice(0, device.length + folder.length);
}

function parse(path) {
  const [device, rest] = split(path);
  const parts = posix.parse(rest);
  return {
    ...parts,
    root: path.slice(0, device.length + parts.root.length),
    dir: path.slice(0, device.length + parts.dir.length),
  };
}

function format({ root = "", dir = root, ...file }) {
  return (dir && dir !== root ? `${dir}\\` : dir || root) + posix.format(file);
}

module.exports = {
  sep: "\\",
  delimiter: ";",
  normalize,
  isAbsolute: (path) => split(path)[1].startsWith("/"),
  join: (...paths) => normalize(paths.filter(Boolean).join("\\")),
  resolve,
  relative,
  dirname,
  basename: (path, suffix) => posix.basename(split(path)[1], suffix),
  extname: (path) => posix.extname(split(path)[1]),
  parse,
  format,
  toNamespacedPath: (path) => (/^[a-z]:[\\/]/i.test(path) ? `\\\\?\\${resolve(path)}` : path),
  posix,
};
module.exports.win32 = module.exports;
