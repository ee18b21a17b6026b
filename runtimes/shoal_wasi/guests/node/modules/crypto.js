// Hashes, HMAC and random numbers. The host computes the digests.
const { Buffer } = require("buffer");
const { Transform } = require("stream");
const { bytesOf } = require("internal/encodings");
const { coded, refusals } = require("internal/errors");
const { timers } = require("internal/loop");
const { KeyObject, createSecretKey, secretBytes, subtle } = require("internal/secrets");

// Each with the host's name for it, and the size of its blocks.
const HASHES = {
  __proto__: null,
  md5: ["md5", 64],
  sha1: ["sha1", 64],
  sha224: ["sha224", 64],
  sha256: ["sha256", 64],
  sha384: ["sha384", 128],
  sha512: ["sha512", 128],
  "sha3-224": ["sha3_224", 144],
  "sha3-256": ["sha3_256", 136],
  "sha3-384": ["sha3_384", 104],
  "sha3-512": ["sha3_512", 72],
  blake2b512: ["blake2b", 128],
  blake2s256: ["blake2s", 64],
};

function findHash(name) {
  const found = HASHES[String(name).toLowerCase().replace(/^rsa-/, "").replace(/^sha-/, "sha")];
  if (!found) throw new Error(`Digest method not supported: ${name}`);
  return found;
}

function digest(name, bytes) {
  const out = Buffer.alloc(64);
  return out.subarray(0, native.digest(findHash(name)[0], bytes, out));
}

function hmac(name, key, message) {
  const block = Buffer.alloc(findHash(name)[1]);
  block.set(key.length > block.length ? digest(name, key) : key);
  const inner = digest(name, Buffer.concat([block.map((byte) => byte ^ 0x36), message]));
  return digest(name, Buffer.concat([block.map((byte) => byte ^ 0x5c), inner]));
}

class Hash extends Transform {
  #compute;
  #parts = [];

  constructor(compute) {
    super();
    this.#compute = compute;
  }

  #unfinished() {
    if (!this.#parts) throw coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
    return this.#parts;
  }

  update(data, encoding) {
    this.#unfinished().push(bytesOf(data, encoding).slice());
    return this;
  }

  digest(encoding) {
    const result = this.#compute(Buffer.concat(this.#unfinished()));
    this.#parts = null;
    return encoding && encoding !== "buffer" ? result.toString(encoding) : result;
  }

  copy() {
    return new Hash(this.#compute).update(Buffer.concat(this.#unfinished()));
  }

  _transform(chunk, encoding, done) {
    this.update(chunk);
    done();
  }

  _flush(done) {
    done(null, this.digest());
  }
}

function createHash(name) {
  findHash(name);
  return new Hash((bytes) => digest(name, bytes));
}

function createHmac(name, key) {
  findHash(name);
  const secret = secretBytes(key);
  return new Hash((bytes) => hmac(name, secret, bytes));
}

// `derive` fills the key, as the host's own library does.
function derivedKey(length, derive) {
  const key = Buffer.alloc(length);
  if (length && derive(key) < 0)
    throw coded(RangeError, "ERR_OUT_OF_RANGE", "The parameters are invalid, or ask for too much work or memory");
  return key;
}

const pbkdf2Sync = (password, salt, rounds, length, name) =>
  derivedKey(length, (key) => native.pbkdf2(findHash(name)[0], bytesOf(password), bytesOf(salt), rounds, key));

function scryptSync(
  password,
  salt,
  length,
  { cost = 16384, blockSize = 8, parallelization = 1, N = cost, r = blockSize, p = parallelization } = {},
) {
  return derivedKey(length, (key) => native.scrypt(bytesOf(password), bytesOf(salt), N, r, p, key));
}

function hkdfSync(name, key, salt, info, length) {
  const [secret, blocks] = [hmac(name, bytesOf(salt), secretBytes(key)), [Buffer.alloc(0)]];
  while ((blocks.length - 1) * blocks.at(-1).length < length)
    blocks.push(hmac(name, secret, Buffer.concat([blocks.at(-1), bytesOf(info), Buffer.of(blocks.length)])));
  return Buffer.concat(blocks, length).buffer;
}

function randomFillSync(target, offset = 0, size = undefined) {
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  native.random(bytesOf(target).subarray(offset * unit, size === undefined ? undefined : (offset + size) * unit));
  return target;
}

const withCallback =
  (work) =>
  (...args) =>
    void timers.setImmediate(args.pop(), null, work(...args));

function getRandomValues(array) {
  native.random(bytesOf(array));
  return array;
}

function randomBytes(size, callback) {
  const bytes = getRandomValues(Buffer.alloc(size));
  return callback ? void timers.setImmediate(callback, null, bytes) : bytes;
}

function randomInt(low, high) {
  if (high === undefined) return randomInt(0, low);
  if (!(high > low))
    throw coded(
      RangeError,
      "ERR_OUT_OF_RANGE",
      `The value of "max" is out of range. It must be greater than ${low}. Received ${high}`,
    );
  return low + Number(BigInt(`0x${randomBytes(16).toString("hex")}`) % BigInt(high - low));
}

function randomUUID() {
  const bytes = randomBytes(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function timingSafeEqual(a, b) {
  if (a.byteLength !== b.byteLength)
    throw coded(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
  const other = bytesOf(b);
  return bytesOf(a).reduce((difference, byte, index) => difference | (byte ^ other[index]), 0) === 0;
}

module.exports = {
  createHash,
  createHmac,
  hash: (name, data, encoding = "hex") => createHash(name).update(data).digest(encoding),
  getHashes: () => Object.keys(HASHES),
  pbkdf2Sync,
  pbkdf2: withCallback(pbkdf2Sync),
  scryptSync,
  scrypt: withCallback(scryptSync),
  hkdfSync,
  hkdf: withCallback(hkdfSync),
  Hash,
  Hmac: Hash,
  KeyObject,
  createSecretKey,
  getCiphers: () => [],
  getCurves: () => [],
  getFips: () => 0,
  constants: {},
  getRandomValues,
  randomFillSync,
  randomFill: withCallback(randomFillSync),
  pseudoRandomBytes: randomBytes,
  randomBytes,
  randomInt,
  randomUUID,
  timingSafeEqual,
  subtle,
  webcrypto: { subtle, getRandomValues, randomUUID },
  ...refusals(
    "crypto",
    `createCipheriv createDecipheriv createSign createVerify sign verify createPrivateKey createPublicKey generateKeyPair
    generateKeyPairSync createECDH createDiffieHellman publicEncrypt privateDecrypt X509Certificate
    privateEncrypt publicDecrypt diffieHellman generateKey generateKeySync getCipherInfo Sign Verify`,
    "there are hashes, HMAC and random numbers, but no ciphers or public keys",
  ),
};
