// What of `v8` does not depend on the engine being V8. Serialised values are in a format of our own.
const { decode, encode } = require("internal/cloning");
const { refusals, unavailable } = require("internal/errors");

function getHeapStatistics() {
  const [used, limit] = [native.heapSize(), require("os").totalmem()];
  return {
    total_heap_size: used,
    total_heap_size_executable: 0,
    total_physical_size: used,
    total_available_size: limit - used,
    used_heap_size: used,
    heap_size_limit: limit,
    malloced_memory: used,
    peak_malloced_memory: used,
    external_memory: 0,
  };
}

function deserialize(bytes) {
  try {
    return decode(JSON.parse(Buffer.from(bytes).toString()));
  } catch (cause) {
    throw new Error("Unable to deserialize cloned data due to invalid or unsupported version.", { cause });
  }
}

// Of V8's flags, only one means anything to this engine.
function setFlagsFromString(flags) {
  if (/^--expose[-_]gc$/.test(flags)) require("internal/options").options["--expose-gc"] = true;
}

// As in Node, these do nothing unless coverage was asked for.
function withoutCoverage() {
  if (process.env.NODE_V8_COVERAGE) throw unavailable("V8's coverage", "the engine is QuickJS, so use istanbul's");
}

module.exports = {
  serialize: (value) => Buffer.from(JSON.stringify(encode(value, { keepsBuffers: true }))),
  deserialize,
  getHeapStatistics,
  getHeapSpaceStatistics: () => [],
  setFlagsFromString,
  takeCoverage: withoutCoverage,
  stopCoverage: withoutCoverage,
  cachedDataVersionTag: () => 0,
  startupSnapshot: { isBuildingSnapshot: () => false },
  ...refusals(
    "v8",
    "getHeapSnapshot writeHeapSnapshot Serializer Deserializer DefaultSerializer DefaultDeserializer",
    "the engine is QuickJS",
  ),
};
