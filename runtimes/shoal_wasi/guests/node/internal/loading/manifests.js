// What resolving needs to know of the files. Each look is a call to the host, so what was found is remembered.
const path = require("path");
const { coded } = require("internal/errors");
const { onPaths } = require("internal/files");
const { options } = require("internal/options");

const [TYPE, FOLDER, LINK] = [0o170000, 0o040000, 0o120000];
const fields = new Float64Array(12);
const fieldBytes = new Uint8Array(fields.buffer);
const manifests = new Map();
const realFolders = new Map([["/", "/"]]);
const links = new Set();
// A program may make a file and then load it, so a missing one is forgotten when the outermost load has ended.
const kinds = new Map();
let depth = 0;

function look(file) {
  if (native.stat(file, 0, fieldBytes) < 0) return null;
  if ((fields[1] & TYPE) === LINK && (links.add(file), native.stat(file, 1, fieldBytes) < 0)) return null;
  return (fields[1] & TYPE) === FOLDER ? "folder" : "file";
}

// "file", "folder" or `null`.
function kindOfPath(file) {
  if (!depth) return look(file);
  if (!kinds.has(file)) kinds.set(file, look(file));
  return kinds.get(file);
}

function remembering(load) {
  depth++;
  try {
    return load();
  } finally {
    if (!--depth) kinds.clear();
  }
}

const forgetMissing = () => kinds.clear();

// Of a file that `kindOfPath` has found.
function realFile(file) {
  if (options["--preserve-symlinks"]) return file;
  if (links.has(file)) return onPaths.realpath(file);
  const slash = file.lastIndexOf("/");
  const folder = file.slice(0, slash || 1);
  if (!realFolders.has(folder)) realFolders.set(folder, kindOfPath(folder) && realFile(folder));
  return realFolders.get(folder) === folder ? file : path.join(realFolders.get(folder), file.slice(slash));
}

function readManifest(folder) {
  if (manifests.has(folder)) return manifests.get(folder);
  const file = `${folder === "/" ? "" : folder}/package.json`;
  if (kindOfPath(file) !== "file") return null;
  try {
    const { name, type, main, exports, imports } =
      JSON.parse(onPaths.readFile(file, "utf8").replace(/^\uFEFF/, "")) ?? {};
    manifests.set(folder, { file, folder, name, type, main, exports, imports });
  } catch (error) {
    throw coded(Error, "ERR_INVALID_PACKAGE_CONFIG", `Invalid package config ${file}: ${error.message}`);
  }
  return manifests.get(folder);
}

function ancestors(folder) {
  const all = [];
  for (let end = folder.length; end > 1; end = folder.lastIndexOf("/", end - 1)) all.push(folder.slice(0, end));
  return [...all, "/"];
}

function nearestManifest(file) {
  for (const folder of ancestors(path.dirname(file))) {
    if (folder.endsWith("/node_modules")) break;
    const manifest = readManifest(folder);
    if (manifest) return manifest;
  }
  return null;
}

// "module", "commonjs", or `undefined` when only the file's syntax can tell.
function declaredType(file) {
  if (file.endsWith(".mjs")) return "module";
  if (file.endsWith(".cjs")) return "commonjs";
  const type = nearestManifest(file)?.type;
  return type === "module" || type === "commonjs" ? type : undefined;
}

module.exports = {
  kindOfPath,
  remembering,
  forgetMissing,
  realFile,
  readManifest,
  ancestors,
  nearestManifest,
  declaredType,
};
