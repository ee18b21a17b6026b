// POSIX paths.
const { defineLazily } = require("internal/define");
const { requireType } = require("internal/errors");

const text = (path) => requireType("path", "string", path);

function withoutEndSlashes(path) {
  let end = text(path).length;
  while (end > 1 && path[end - 1] === "/") end--;
  return path.slice(0, end);
}

function normalize(path) {
  const absolute = isAbsolute(path);
  if (path && path[0] !== "." && !path.includes("/.") && !path.includes("//")) return path;
  const names = [];
  for (const name of path.split("/")) {
    if (name === ".." && names.length && names.at(-1) !== "..") names.pop();
    else if (name && name !== "." && !(name === ".." && absolute)) names.push(name);
  }
  if (!names.length && absolute) return "/";
  return (absolute ? "/" : "") + (names.join("/") || ".") + (path.endsWith("/") ? "/" : "");
}

function isAbsolute(path) {
  return text(path).startsWith("/");
}

function join(...paths) {
  return normalize(paths.filter(text).join("/"));
}

function resolve(...paths) {
  const start = paths.findLastIndex(isAbsolute);
  return withoutEndSlashes(join(...(start < 0 ? [process.cwd(), ...paths] : paths.slice(start))));
}

function relative(from, to) {
  const [source, target] = [from, to].map((path) => resolve(path).split("/").filter(Boolean));
  let shared = 0;
  while (shared < source.length && source[shared] === target[shared]) shared++;
  return [...source.slice(shared).fill(".."), ...target.slice(shared)].join("/");
}

function dirname(path) {
  const slash = withoutEndSlashes(path).lastIndexOf("/");
  return slash < 0 ? "." : path.slice(0, slash || 1);
}

function basename(path, suffix) {
  const trimmed = withoutEndSlashes(path);
  const name = trimmed.slice(trimmed.lastIndexOf("/") + 1);
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

function extname(path) {
  const name = basename(path);
  const dot = name.lastIndexOf(".");
  return dot > 0 && name !== ".." ? name.slice(dot) : "";
}

function parse(path) {
  const [base, ext] = [basename(path), extname(path)];
  const dir = withoutEndSlashes(path).includes("/") ? dirname(path) : "";
  return { root: isAbsolute(path) ? "/" : "", dir, base, ext, name: base.slice(0, base.length - ext.length) };
}

function format({ root = "", dir = root, name = "", ext = "", base }) {
  const file = base || name + (ext && !ext.startsWith(".") ? `.${ext}` : ext);
  return !dir || dir === root ? (dir || root) + file : `${dir}/${file}`;
}

module.exports = {
  sep: "/",
  delimiter: ":",
  normalize,
  isAbsolute,
  join,
  resolve,
  relative,
  dirname,
  basename,
  extname,
  parse,
  format,
  toNamespacedPath: (path) => path,
};
module.exports.posix = module.exports;
defineLazily(module.exports, { win32: () => require("path/win32") });
