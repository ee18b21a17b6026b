// Finds the file that a `require` or an `import` names.
const path = require("path");
const { fileURLToPath, pathToFileURL, URL } = require("url");
const { builtinName } = require("internal/builtins");
const { coded } = require("internal/errors");
const { ancestors, kindOfPath, nearestManifest, readManifest, realFile } = require("internal/loading/manifests");
const { throughExports, throughImports } = require("internal/loading/package_maps");
const { options } = require("internal/options");

const isPath = (specifier) => /^(\/|\.\.?(\/|$))/.test(specifier);
const isFile = (file) => kindOfPath(file) === "file";
const conditionsFor = (how) => [how, "node", "module-sync", ...options["--conditions"]];
const hasExports = (manifest) => manifest?.exports !== undefined && manifest.exports !== null;

// "@scope/name/a/b" is ["@scope/name", "./a/b"].
function splitSpecifier(specifier) {
  const [, name, rest] = /^((?:@[^/]*\/)?[^/]*)(.*)$/s.exec(specifier);
  return [name, `.${rest}`];
}

function moduleFolders(folder) {
  const holders = ancestors(folder).filter((each) => !each.endsWith("/node_modules"));
  return holders.map((each) => (each === "/" ? "/node_modules" : `${each}/node_modules`));
}

function withExtension(base, extensions) {
  for (const extension of extensions) if (isFile(base + extension)) return base + extension;
  return undefined;
}

function inFolder(folder, extensions) {
  const main = readManifest(folder)?.main;
  const start = typeof main === "string" && main && path.resolve(folder, main);
  const chosen = start && (withExtension(start, ["", ...extensions]) ?? withExtension(`${start}/index`, extensions));
  return chosen || withExtension(path.join(folder, "index"), extensions);
}

function asFileOrFolder(base, extensions, onlyFolder) {
  const kind = kindOfPath(base);
  const file = onlyFolder ? undefined : kind === "file" ? base : withExtension(base, extensions);
  return file ?? (kind === "folder" ? inFolder(base, extensions) : undefined);
}

// As `require` searches: gives a path that may have links in it, or `undefined`.
function search(request, folders, extensions, conditions) {
  const onlyFolder = /(^|\/)\.{0,2}$/.test(request);
  if (request.startsWith("/")) return asFileOrFolder(path.resolve(request), extensions, onlyFolder);
  const [name, subpath] = isPath(request) ? [] : splitSpecifier(request);
  for (const folder of folders) {
    if (name && kindOfPath(folder) !== "folder") continue;
    const manifest = name && readManifest(`${folder}/${name}`);
    if (hasExports(manifest)) return existing(throughExports(manifest, subpath, conditions), manifest);
    const found = asFileOrFolder(path.resolve(folder, request), extensions, onlyFolder);
    if (found) return found;
  }
  return undefined;
}

function existing(file, manifest) {
  if (isFile(file)) return file;
  throw Object.assign(new Error(`Cannot find module '${file}'`), { code: "MODULE_NOT_FOUND", path: manifest.file });
}

// What a package's own files reach through its package.json: "#name", or the package by its name.
function withinPackage(specifier, importer, conditions) {
  const manifest = nearestManifest(importer);
  if (specifier.startsWith("#") && manifest?.imports) return throughImports(manifest, specifier, conditions, importer);
  const [name, subpath] = splitSpecifier(specifier);
  return hasExports(manifest) && manifest.name === name
    ? throughExports(manifest, subpath, conditions, importer)
    : undefined;
}

function importPackage(specifier, importer, conditions) {
  const own = withinPackage(specifier, importer, conditions);
  if (own) return own.startsWith("/") || builtinName(own) ? own : importPackage(own, importer, conditions);
  if (specifier.startsWith("#")) return throughImports(nearestManifest(importer), specifier, conditions, importer);
  const [name, subpath] = splitSpecifier(specifier);
  const holder = moduleFolders(path.dirname(importer)).find((each) => kindOfPath(`${each}/${name}`) === "folder");
  if (!holder) throw coded(Error, "ERR_MODULE_NOT_FOUND", `Cannot find package '${name}' imported from ${importer}`);
  const folder = `${holder}/${name}`;
  const manifest = readManifest(folder);
  if (hasExports(manifest)) return throughExports(manifest, subpath, conditions, importer);
  return subpath === "."
    ? (inFolder(folder, [".js", ".json", ".node"]) ?? `${folder}/index.js`)
    : path.join(folder, subpath);
}

function checkImported(file, url, importer) {
  const kind = kindOfPath(file);
  if (kind === "file") return;
  const [code, message] =
    kind === "folder"
      ? ["ERR_UNSUPPORTED_DIR_IMPORT", `Directory import '${file}' is not supported resolving ES modules`]
      : ["ERR_MODULE_NOT_FOUND", `Cannot find module '${file}'`];
  throw Object.assign(coded(Error, code, `${message} imported from ${importer}`), { url });
}

// As `import` resolves: from one URL to another.
function resolveImport(specifier, parentUrl, conditions = conditionsFor("import")) {
  if (builtinName(specifier)) return `node:${builtinName(specifier)}`;
  const hasScheme = /^[a-z][a-z0-9+.-]*:/i.test(specifier);
  if (hasScheme && !specifier.startsWith("file:")) return specifier;
  if (!hasScheme && !parentUrl.startsWith("file:"))
    throw coded(
      TypeError,
      "ERR_UNSUPPORTED_RESOLVE_REQUEST",
      `Failed to resolve module specifier "${specifier}" from "${parentUrl}"`,
    );
  const parent = parentUrl.startsWith("file:") ? fileURLToPath(parentUrl) : parentUrl;
  const importer = parent.endsWith("/") ? `${parent}.` : parent;
  let [file, suffix] = [null, ""];
  if (!hasScheme && !isPath(specifier)) {
    file = importPackage(specifier, importer, conditions);
    if (builtinName(file)) return `node:${builtinName(file)}`;
  } else if (/^[\w./@-]+$/.test(specifier)) {
    file = path.resolve(path.dirname(importer), specifier); // the same as below, and several times as quick
  } else {
    const url = new URL(specifier, parentUrl);
    [file, suffix] = [fileURLToPath(url), url.search + url.hash];
  }
  checkImported(file, urlOf(file), parent);
  return urlOf(realFile(file)) + suffix;
}

const urlOf = (file) => (/^[\w./@+-]+$/.test(file) ? `file://${file}` : pathToFileURL(file).href);

module.exports = { isPath, conditionsFor, moduleFolders, search, withinPackage, resolveImport, urlOf };
