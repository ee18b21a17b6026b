// The `Request` and `Response` of `fetch`.
const { Readable, isDisturbed } = require("stream");
const { buffer } = require("stream/consumers");
const { isAnyArrayBuffer } = require("util/types");
const { bytesOf } = require("internal/encodings");
const { Headers } = require("internal/http/headers");

const USUAL_METHODS = /^(delete|get|head|options|post|put)$/i;
const BODILESS_STATUSES = [101, 204, 205, 304];

// Gives [content, its type]. The content is bytes, a web stream, or one of Node's.
function extract(given) {
  if (given === undefined || given === null) return [null];
  if (ArrayBuffer.isView(given) || isAnyArrayBuffer(given)) return [Buffer.from(bytesOf(given))];
  if (given.getReader || given instanceof Readable) return [given];
  if (given[Symbol.asyncIterator]) return [Readable.from(given)];
  const kind = given[Symbol.toStringTag];
  if (kind === "FormData") return require("internal/http/form_data").encodeForm(given);
  if (kind === "Blob" || kind === "File") return [require("internal/blob").contentOf(given), given.type];
  return [
    Buffer.from(String(given)),
    `${kind === "URLSearchParams" ? "application/x-www-form-urlencoded" : "text/plain"};charset=UTF-8`,
  ];
}

let takeContent, copyContent;

class Body {
  #content;
  #isUsed = false;

  static {
    takeContent = (body) => {
      if (body.bodyUsed || body.#content?.locked) throw new TypeError("Body is unusable: Body has already been read");
      body.#isUsed = body.#content !== null;
      return body.#content;
    };
    copyContent = (body) => {
      if (body.bodyUsed) throw new TypeError("Body has already been consumed.");
      if (body.#content === null || Buffer.isBuffer(body.#content)) return body.#content;
      const [kept, copy] = body.body.tee();
      body.#content = kept;
      return copy;
    };
  }

  constructor(given, headers) {
    const [content, type] = extract(given);
    this.#content = content;
    this.headers = new Headers(headers);
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  // Web streams are slow to load, so one is made only for a program that asks for it.
  get body() {
    if (Buffer.isBuffer(this.#content)) this.#content = new Blob([this.#content]).stream();
    if (this.#content instanceof Readable) this.#content = Readable.toWeb(this.#content);
    return this.#content;
  }

  get bodyUsed() {
    return this.#isUsed || (Boolean(this.#content?.getReader) && isDisturbed(this.#content));
  }

  async #whole() {
    const content = takeContent(this) ?? Buffer.alloc(0);
    return Buffer.isBuffer(content) ? content : buffer(content);
  }

  async bytes() {
    return new Uint8Array(await this.#whole());
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  async text() {
    return new TextDecoder().decode(await this.#whole());
  }

  async json() {
    return JSON.parse(await this.text());
  }

  async blob() {
    return new Blob([await this.#whole()], { type: this.headers.get("content-type") ?? "" });
  }

  async formData() {
    return require("internal/http/form_data").decodeForm(await this.#whole(), this.headers.get("content-type"));
  }
}

function parseUrl(text) {
  try {
    return new URL(text).href;
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${text}`, { cause });
  }
}

class Request extends Body {
  constructor(input, given = {}) {
    const base = input instanceof Request ? input : { url: parseUrl(input), method: "GET" };
    const options = Object.fromEntries(
      Object.entries(given instanceof Request ? { ...given, body: given.body } : (given ?? {})).filter(
        ([, value]) => value !== undefined,
      ),
    );
    const {
      url,
      method,
      headers,
      signal,
      redirect = "follow",
      credentials = "same-origin",
      mode = "cors",
      cache = "default",
    } = { ...base, ...options, url: base.url };
    const body = options.body ?? (input instanceof Request ? takeContent(input) : null);
    if (body !== null && /^(get|head)$/i.test(method))
      throw new TypeError("Request with GET/HEAD method cannot have body.");
    super(body, headers);
    Object.assign(this, {
      method: USUAL_METHODS.test(method) ? method.toUpperCase() : method,
      url,
      redirect,
      credentials,
      mode,
      cache,
    });
    this.signal = signal ?? new AbortController().signal;
  }

  get duplex() {
    return "half";
  }

  clone() {
    return new Request(this.url, { ...this, body: copyContent(this) });
  }

  get [Symbol.toStringTag]() {
    return "Request";
  }
}

class Response extends Body {
  constructor(body, options) {
    const { status = 200, statusText = "", headers } = options ?? {};
    if (!(status >= 200 && status <= 599))
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    if (BODILESS_STATUSES.includes(status) && body !== undefined && body !== null)
      throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    super(body, headers);
    Object.assign(this, { status, statusText, type: "default", url: "", redirected: false });
  }

  static json(value, options = {}) {
    const headers = new Headers(options.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...options, headers });
  }

  static redirect(url, status = 302) {
    return new Response(null, { status, headers: { location: parseUrl(url) } });
  }

  static error() {
    return Object.assign(new Response(), { status: 0, type: "error" });
  }

  get ok() {
    return this.status >= 200 && this.status < 300;
  }

  clone() {
    return Object.assign(new Response(copyContent(this)), this, { headers: new Headers(this.headers) });
  }

  get [Symbol.toStringTag]() {
    return "Response";
  }
}

module.exports = { Request, Response, takeContent, BODILESS_STATUSES };
