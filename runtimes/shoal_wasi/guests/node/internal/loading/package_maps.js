// The "exports" and "imports" of a package.json.
const { coded } = require("internal/errors");

const FORBIDDEN_SEGMENT = /(^|[/\\])(\.\.?|node_modules)([/\\]|$)/i;

// The entry whose key is the subpath, or else the most specific pattern that fits it, with what its "*" stands for.
function match(map, subpath) {
  if (Object.hasOwn(map, subpath) && !subpath.includes("*")) return { target: map[subpath] };
  let best = null;
  for (const key of Object.keys(map)) {
    const star = key.indexOf("*");
    if (star < 0 || subpath.length < key.length) continue;
    if (!subpath.startsWith(key.slice(0, star)) || !subpath.endsWith(key.slice(star + 1))) continue;
    if (!best || star > best.star || (star === best.star && key.length > best.key.length)) best = { key, star };
  }
  if (!best) return null;
  return {
    target: map[best.key],
    filler: subpath.slice(best.star, subpath.length - (best.key.length - best.star - 1)),
  };
}

// A string; `null` if the package excludes it; `undefined` if no condition holds.
function choose(target, conditions, isValid) {
  if (typeof target !== "object" || target === null) return target;
  if (Array.isArray(target)) {
    const choices = target.map((each) => choose(each, conditions, isValid));
    return choices.find((each) => typeof each === "string" && isValid(each)) ?? choices.at(-1);
  }
  for (const [condition, inner] of Object.entries(target)) {
    const chosen =
      condition === "default" || conditions.includes(condition) ? choose(inner, conditions, isValid) : undefined;
    if (chosen !== undefined) return chosen;
  }
  return undefined;
}

// Gives a path, or from "imports" perhaps the specifier of another package.
function lookUp(manifest, field, map, subpath, conditions) {
  const isInside = (target) => target.startsWith("./") && !FORBIDDEN_SEGMENT.test(target.slice(2));
  const isValid = (target) => isInside(target) || (field === "imports" && !/^[./]/.test(target));
  const found = match(map, subpath);
  const target = found && choose(found.target, conditions, isValid);
  if (target === null || target === undefined) return null;
  if (typeof target !== "string" || !isValid(target)) {
    const message = `Invalid "${field}" target ${JSON.stringify(target)} defined for '${subpath}' in the package config ${manifest.file}`;
    throw coded(Error, "ERR_INVALID_PACKAGE_TARGET", message);
  }
  if (found.filler !== undefined && FORBIDDEN_SEGMENT.test(found.filler))
    throw coded(
      TypeError,
      "ERR_INVALID_MODULE_SPECIFIER",
      `Invalid module "${subpath}" for the package ${manifest.file}`,
    );
  const filled = found.filler === undefined ? target : target.replaceAll("*", () => found.filler);
  return isInside(target) ? manifest.folder.replace(/\/$/, "") + filled.slice(1) : filled;
}

const from = (importer) => (importer ? ` imported from ${importer}` : "");

function throughExports(manifest, subpath, conditions, importer) {
  const { exports } = manifest;
  const hasPaths = typeof exports === "object" && Object.keys(exports).some((key) => key.startsWith("."));
  const found = lookUp(manifest, "exports", hasPaths ? exports : { ".": exports }, subpath, conditions);
  if (found) return found;
  const lack =
    subpath === "." ? 'No "exports" main defined' : `Package subpath '${subpath}' is not defined by "exports"`;
  throw coded(Error, "ERR_PACKAGE_PATH_NOT_EXPORTED", `${lack} in ${manifest.file}${from(importer)}`);
}

function throughImports(manifest, specifier, conditions, importer) {
  const found = manifest?.imports && lookUp(manifest, "imports", manifest.imports, specifier, conditions);
  if (found) return found;
  const place = manifest ? ` in package ${manifest.file}` : "";
  const message = `Package import specifier "${specifier}" is not defined${place}${from(importer)}`;
  throw coded(TypeError, "ERR_PACKAGE_IMPORT_NOT_DEFINED", message);
}

module.exports = { throughExports, throughImports };
