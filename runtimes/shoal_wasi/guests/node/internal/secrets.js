// Secret keys, and the Web Crypto interface to hashes and HMAC.
const { bytesOf } = require("internal/encodings");
const { hide } = require("internal/define");
const { unavailable } = require("internal/errors");

class KeyObject {
  #bytes;

  constructor(bytes) {
    this.#bytes = bytes;
  }

  get type() {
    return "secret";
  }

  get symmetricKeySize() {
    return this.#bytes.length;
  }

  export({ format } = {}) {
    return format === "jwk" ? { kty: "oct", k: this.#bytes.toString("base64url") } : Buffer.from(this.#bytes);
  }

  equals(other) {
    return this.#bytes.equals(other.#bytes);
  }

  get [Symbol.toStringTag]() {
    return "KeyObject";
  }
}

const createSecretKey = (key, encoding) => new KeyObject(Buffer.from(bytesOf(key, encoding)));
const secretBytes = (key) => bytesOf(key instanceof KeyObject ? key.export() : key);
const nameOf = (algorithm) => (algorithm.name ?? algorithm).toUpperCase();
const asArrayBuffer = (bytes) => new Uint8Array(bytes).buffer;
const secrets = new WeakMap();

function macOf(algorithm, key, data) {
  if (nameOf(algorithm) !== "HMAC") throw unavailable(`Signing with ${nameOf(algorithm)}`);
  return require("crypto").createHmac(key.algorithm.hash.name, secrets.get(key)).update(data).digest();
}

const subtle = {
  digest: async (algorithm, data) => asArrayBuffer(require("crypto").hash(nameOf(algorithm), data, "buffer")),
  async importKey(format, data, algorithm, extractable, usages) {
    if (format !== "raw" || !["HMAC", "PBKDF2", "HKDF"].includes(nameOf(algorithm)))
      throw unavailable(`A ${format} key for ${nameOf(algorithm)}`);
    const described = { name: nameOf(algorithm), ...(algorithm.hash && { hash: { name: nameOf(algorithm.hash) } }) };
    const key = hide({ type: "secret", extractable, algorithm: described, usages }, Symbol.toStringTag, "CryptoKey");
    secrets.set(key, Buffer.from(bytesOf(data)));
    return key;
  },
  sign: async (algorithm, key, data) => asArrayBuffer(macOf(algorithm, key, data)),
  verify: async (algorithm, key, signature, data) => macOf(algorithm, key, data).equals(bytesOf(signature)),
  async deriveBits({ name, hash, salt, iterations, info }, key, bits) {
    const { hkdfSync, pbkdf2Sync } = require("crypto");
    if (nameOf(name) === "HKDF") return hkdfSync(nameOf(hash), secrets.get(key), salt, info, bits / 8);
    return asArrayBuffer(pbkdf2Sync(secrets.get(key), salt, iterations, bits / 8, nameOf(hash)));
  },
};

module.exports = { KeyObject, createSecretKey, secretBytes, subtle };
