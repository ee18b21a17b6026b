// POSIX paths.
const { check, requireType } = require("internal/errors");

const text = (path) => requireType("path", "string", path);
const withoutEndSlashes = (path) => text(path).replace(/(?<=.)\/+$/, "");

function cwd() {
  const out = new Uint8Array(4096);
  return native.decodeUtf8(out.subarray(0, check(native.getcwd(out), "uv_cwd")));
}

function normalize(path) {
  const absolute = isAbsolute(path);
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
  return withoutEndSlashes(join(...(start < 0 ? [cwd(), ...paths] : paths.slice(start))));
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
  const name = withoutEndSlashes(path).split("/").pop();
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
};
module.exports.posix = module.exports;
