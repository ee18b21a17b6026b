// `module.register`: a program's own `resolve` and `load`. Node runs them on another thread, and here they share this
// one.
const { defaultLoad, hooks, importFrom, syncBuiltinESMExports } = require("internal/loading/es_modules");
const { conditionsFor, resolveImport, urlOf } = require("internal/loading/resolution");

const BUILT_IN = {
  resolve: async (specifier, { parentURL, conditions }) => ({
    url: resolveImport(specifier, parentURL ?? urlOf(`${process.cwd()}/`), conditions),
  }),
  load: async (url, { format }) => defaultLoad(url, format ?? undefined),
};

// Each hook is handed the one that was registered before it.
function chained(hook, next) {
  if (!hook) return next;
  return async (subject, context) =>
    hook(subject, context, (inner, changes) => next(inner, { ...context, ...changes }));
}

function asLoaders(chain) {
  const contextOf = (importAttributes) => ({ conditions: conditionsFor("import"), importAttributes });
  return {
    chain,
    resolve: async (specifier, parentURL, attributes) =>
      (await chain).resolve(specifier, { ...contextOf(attributes), parentURL }),
    load: async (url, format, attributes) => (await chain).load(url, { ...contextOf(attributes), format }),
  };
}

// A module often registers itself, and tells by `isMainThread` that it is now being loaded for its hooks.
async function importApart(...args) {
  const threads = require("worker_threads");
  const { isMainThread } = threads;
  try {
    threads.isMainThread = false;
    syncBuiltinESMExports();
    return await importFrom(...args);
  } finally {
    threads.isMainThread = isMainThread;
    syncBuiltinESMExports();
  }
}

function register(specifier, parent, settings) {
  const given = typeof parent === "object" && !(parent instanceof URL) ? parent : { ...settings, parentURL: parent };
  const earlier = hooks.loaders;
  const chain = importApart(String(specifier), String(given.parentURL ?? "data:"), {}, earlier).then(async (loader) => {
    await loader.initialize?.(given.data);
    const next = earlier ? await earlier.chain : BUILT_IN;
    return { resolve: chained(loader.resolve, next.resolve), load: chained(loader.load, next.load) };
  });
  hooks.loaders = asLoaders(chain);
}

module.exports = { register };
