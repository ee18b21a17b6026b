// Deep comparison, strict and loose, for `assert` and `util`.
const tagOf = (value) => Object.prototype.toString.call(value);
const keysOf = (value) =>
  Reflect.ownKeys(value).filter((key) => Object.prototype.propertyIsEnumerable.call(value, key));

function deepEqual(a, b, strict, comparing = new Map()) {
  if (Object.is(a, b)) return true;
  const [aIsObject, bIsObject] = [a, b].map((value) => typeof value === "object" && value !== null);
  if (!aIsObject || !bIsObject) return !strict && !aIsObject && !bIsObject && a == b;
  if (tagOf(a) !== tagOf(b) || (strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
  if (comparing.get(a) === b) return true;

  comparing.set(a, b);
  const same = (x, y) => deepEqual(x, y, strict, comparing);
  const keys = keysOf(a);
  const result =
    sameContents(a, b, same) &&
    keys.length === keysOf(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
  comparing.delete(a);
  return result;
}

// Compares what an object holds besides its enumerable properties.
function sameContents(a, b, same) {
  if (Array.isArray(a)) return a.length === b.length;
  const kind = native.kindOf(a);
  if (kind === "Error" || a instanceof Error) return a.name === b.name && a.message === b.message;
  if (kind === "RegExp" || a instanceof URL) return String(a) === String(b);
  if (kind === "ArrayBuffer") return native.compareBytes(new Uint8Array(a), new Uint8Array(b)) === 0;
  if (["Date", "Number", "String", "Boolean", "BigInt", "Symbol"].includes(kind))
    return Object.is(a.valueOf(), b.valueOf());
  if (kind !== "Map" && kind !== "Set") return true;

  const unmatched = new Map(b.entries());
  for (const [key, value] of a.entries()) {
    if (unmatched.has(key) && same(value, unmatched.get(key))) {
      unmatched.delete(key);
      continue;
    }
    const match = [...unmatched].find((entry) => same(key, entry[0]) && same(value, entry[1]));
    if (!match) return false;
    unmatched.delete(match[0]);
  }
  return unmatched.size === 0;
}

module.exports = { deepEqual };
