// Stands in for the native part of unrs-resolver, through which jest and eslint's import plug-ins find modules.
const path = require("path");
const { builtinName } = require("internal/builtins");
const { unavailable } = require("internal/errors");
const { ancestors, kindOfPath, nearestManifest, realFile, remembering } = require("internal/loading/manifests");
const { isPath, search, withinPackage } = require("internal/loading/resolution");

const DEFAULTS = {
  conditionNames: [],
  extensions: [".js", ".json", ".node"],
  modules: ["node_modules"],
  symlinks: true,
};
const REFUSED = ["alias", "fallback", "tsconfig"];

class ResolverFactory {
  #options;

  constructor(options = {}) {
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    this.#options = { ...DEFAULTS, ...Object.fromEntries(given) };
    const refused = REFUSED.find((name) => Object.keys(options[name] ?? {}).length);
    if (refused) throw unavailable(`unrs-resolver's option "${refused}"`);
  }

  static default() {
    return new ResolverFactory();
  }

  cloneWithOptions(options) {
    return new ResolverFactory(options);
  }

  // Nothing is kept here but parsed manifests.
  clearCache() {}

  #folders(start) {
    return [this.#options.modules]
      .flat()
      .flatMap((name) => (path.isAbsolute(name) ? [name] : ancestors(start).map((folder) => path.join(folder, name))));
  }

  #find(start, request) {
    const { conditionNames, extensions, extensionAlias = {}, roots = [] } = this.#options;
    const target = (!isPath(request) && withinPackage(request, `${start}/.`, conditionNames)) || request;
    const extension = path.extname(target);
    const stem = target.slice(0, target.length - extension.length);
    const candidates = extensionAlias[extension]?.map((other) => stem + other) ?? [target];
    if (target.startsWith("/")) candidates.push(...roots.map((root) => path.join(root, target)));
    for (const candidate of candidates) {
      const found = search(candidate, isPath(candidate) ? [start] : this.#folders(start), extensions, conditionNames);
      if (found) return this.#options.symlinks && kindOfPath(found) ? realFile(found) : found;
    }
    return undefined;
  }

  sync(start, request) {
    if (this.#options.builtinModules && builtinName(request)) {
      const resolved = `node:${builtinName(request)}`;
      return {
        error: `Builtin module ${resolved}`,
        builtin: { resolved, isRuntimeModule: request.startsWith("node:") },
      };
    }
    try {
      return remembering(() => {
        const found = this.#find(path.resolve(start), request);
        return found
          ? { path: found, packageJsonPath: nearestManifest(found)?.file }
          : { error: `Cannot find module '${request}'` };
      });
    } catch (error) {
      return { error: error.message };
    }
  }

  async async(start, request) {
    return this.sync(start, request);
  }

  resolveFileSync(file, request) {
    return this.sync(path.dirname(file), request);
  }

  async resolveFileAsync(file, request) {
    return this.resolveFileSync(file, request);
  }
}

module.exports = {
  ResolverFactory,
  sync: (start, request) => new ResolverFactory().sync(start, request),
  EnforceExtension: { Auto: 0, Enabled: 1, Disabled: 2 },
  ModuleType: { Module: "module", CommonJs: "commonjs", Json: "json", Wasm: "wasm", Addon: "addon" },
};
