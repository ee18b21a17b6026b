// Finds the file that a `require` or an `import` names.
const fs = require("fs");
const path = require("path");
const builtins = require("internal/builtins");
const { coded } = require("internal/errors");

const EXTENSIONS = [".js", ".json", ".cjs"];
const ONLY_WITH_PREFIX = ["test"];
// Node's own modules that are not here.
const ABSENT = new Set(
  `async_hooks cluster dgram diagnostics_channel dns domain http http2 https inspector net punycode repl sqlite tls
  trace_events v8 vm wasi worker_threads`.split(/\s+/),
);

function isFile(file) {
  const fields = new Float64Array(12);
  return native.stat(file, 1, new Uint8Array(fields.buffer)) === 0 && (fields[1] & 0o170000) !== 0o040000;
}

function readManifest(folder) {
  const file = path.join(folder, "package.json");
  if (!isFile(file)) return null;
  try {
    return JSON.parse(fs.readFileSync(file, "utf8"));
  } catch (error) {
    throw coded(Error, "ERR_INVALID_PACKAGE_CONFIG", `Invalid package config ${file}: ${error.message}`);
  }
}

function* ancestors(folder) {
  for (; folder !== "/"; folder = path.dirname(folder)) yield folder;
  yield "/";
}

function nearestPackage(file) {
  for (const folder of ancestors(path.dirname(file))) {
    const manifest = readManifest(folder);
    if (manifest) return { folder, manifest };
  }
  return null;
}

const asFile = (base) => ["", ...EXTENSIONS].map((extension) => base + extension).find(isFile);

function asFileOrFolder(base) {
  const file = asFile(base);
  if (file) return file;
  const main = readManifest(base)?.main;
  const starts = main ? [path.join(base, main), path.join(base, main, "index")] : [];
  return [...starts, path.join(base, "index")].map(asFile).find(Boolean);
}

function chooseTarget(target, condition) {
  if (typeof target !== "object" || target === null) return target;
  const suits = (key) => Array.isArray(target) || ["node", "default", condition].includes(key);
  return Object.keys(target)
    .filter(suits)
    .map((key) => chooseTarget(target[key], condition))
    .find(Boolean);
}

// Looks a path up in the "exports" or "imports" of a package.json.
function throughMap(folder, map, subpath, condition) {
  const hasPaths = typeof map === "object" && Object.keys(map).some((key) => /^[.#]/.test(key));
  for (const [pattern, target] of Object.entries(hasPaths ? map : { ".": map })) {
    const [before, after] = pattern.split("*");
    const matches = after === undefined ? pattern === subpath : subpath.startsWith(before) && subpath.endsWith(after);
    const chosen = matches && chooseTarget(target, condition);
    if (chosen)
      return asFile(
        path.join(folder, chosen.replaceAll("*", subpath.slice(before.length, -after?.length || undefined))),
      );
  }
  return undefined;
}

function inPackages(specifier, parent, condition) {
  if (specifier.startsWith("#")) {
    const scope = nearestPackage(parent);
    return scope?.manifest.imports && throughMap(scope.folder, scope.manifest.imports, specifier, condition);
  }
  const [, name, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier);
  const roots = [...ancestors(path.dirname(parent))].map((folder) => path.join(folder, "node_modules"));
  for (const root of [...roots, ...(process.env.NODE_PATH?.split(":") ?? [])]) {
    const folder = path.resolve(root, name);
    const { exports } = readManifest(folder) ?? {};
    const found = exports ? throughMap(folder, exports, `.${rest}`, condition) : asFileOrFolder(folder + rest);
    if (found) return found;
  }
  return undefined;
}

// Returns "node:NAME" or a real path. `condition` is "require" or "import".
function resolve(specifier, parent, condition) {
  const name = specifier.replace(/^node:/, "");
  if (builtins.has(name) && (name !== specifier || !ONLY_WITH_PREFIX.includes(name))) return `node:${name}`;
  const request = specifier.startsWith("file:") ? require("url").fileURLToPath(specifier) : specifier;
  const isPath = /^(\/|\.\.?(\/|$))/.test(request);
  const found = isPath
    ? asFileOrFolder(path.resolve(path.dirname(parent), request))
    : inPackages(request, parent, condition);
  if (found) return fs.realpathSync(found);

  const lines = [`Cannot find module '${specifier}'${condition === "import" ? ` imported from ${parent}` : ""}`];
  if (ABSENT.has(name.split("/")[0]))
    lines.push(`This sandbox's JavaScript has only these of Node's modules: ${[...builtins.keys()].join(", ")}`);
  else if (!isPath) lines.push("It is not in any node_modules folder, and this sandbox cannot install packages.");
  throw coded(Error, condition === "import" ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND", lines.join("\n"));
}

// "module", "commonjs", or `undefined` when only the file's syntax can tell.
function declaredType(file) {
  if (/\.[mc]js$/.test(file)) return file.endsWith(".mjs") ? "module" : "commonjs";
  return nearestPackage(file)?.manifest.type;
}

module.exports = { resolve, declaredType };
