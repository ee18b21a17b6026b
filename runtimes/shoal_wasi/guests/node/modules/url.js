// URLs, as the WHATWG standard reads them.
const { coded } = require("internal/errors");
const legacy = require("internal/legacy_url");
const { URLSearchParams, ON_CHANGE, RESET } = require("internal/search_params");

const DEFAULT_PORTS = {
  __proto__: null,
  "http:": "80",
  "https:": "443",
  "ws:": "80",
  "wss:": "443",
  "ftp:": "21",
  "file:": "",
};
const REFERENCE = /^([a-z][a-z0-9+.-]*:)?(?:\/\/([^/?#]*))?([^?#]*)(\?[^#]*)?(#.*)?$/is;
const AUTHORITY = /^(?:([^:]*?)(?::(.*))?@)?(\[[0-9a-f:.]+]|[^\s:@<>[\]^|\\]*)(?::(\d*))?$/is;
const UNSAFE = {
  hash: /[^!-~]|["<>`]/gu,
  search: /[^!-~]|["#<>']/gu,
  pathname: /[^!-~]|["#<>?`{}]/gu,
  opaquePath: /[^ -~]/gu,
  user: /[^!-~]|["#<>?`{}/:;=@[\\\]^|]/gu,
};
const SHOWN = "href origin protocol username password host hostname port pathname search searchParams hash".split(" ");

const escape = (text, part) =>
  text.toWellFormed().replace(UNSAFE[part], (mark) => (mark === "'" ? "%27" : encodeURIComponent(mark)));
const prefixed = (mark, text) => (text && !text.startsWith(mark) ? mark + text : text);

function withoutDots(path) {
  const names = [];
  const given = prefixed("/", path).split("/").slice(1);
  given.forEach((name, index) => {
    const dots = name.replace(/%2e/gi, ".");
    if (dots === "..") names.pop();
    if (dots !== "." && dots !== "..") names.push(name);
    else if (index === given.length - 1) names.push("");
  });
  return names.map((name) => `/${name}`).join("");
}

const domainToASCII = (domain) =>
  /[^\0-\x7f]/.test(domain)
    ? require("punycode").toASCII(domain.normalize("NFKC").toLowerCase())
    : domain.toLowerCase();

function parseAuthority(authority, protocol) {
  const match = AUTHORITY.exec(authority);
  const special = protocol in DEFAULT_PORTS;
  if (!match || match[4] > 65535 || (special && protocol !== "file:" && !match[3])) return null;
  const [, username = "", password = "", host, digits] = match;
  const port = digits && String(Number(digits)) !== DEFAULT_PORTS[protocol] ? String(Number(digits)) : "";
  return {
    username: escape(username, "user"),
    password: escape(password, "user"),
    hostname: special ? domainToASCII(host) : host,
    port,
  };
}

// Returns the parts, or `null`. `hostname` is `null` in a URL such as mailto:, which has no authority.
function parseParts(given, base) {
  let text = given.trim().replace(/[\t\n\r]/g, "");
  const scheme = REFERENCE.exec(text)[1]?.toLowerCase();
  const protocol = scheme ?? base?.protocol;
  if (!protocol) return null;
  const special = protocol in DEFAULT_PORTS;
  if (special) text = text.replace(/^[^?#]*/, (start) => start.replaceAll("\\", "/"));
  if (special && scheme && scheme === base?.protocol && !text.startsWith("//", scheme.length))
    return parseParts(text.slice(scheme.length), base);
  if (special && scheme && scheme !== "file:") text = text.replace(/:\/*/, "://");
  let [, , authority, path, search, hash = ""] = REFERENCE.exec(text);

  let server = { username: "", password: "", hostname: special ? "" : null, port: "" };
  if (authority !== undefined) {
    server = parseAuthority(authority, protocol);
  } else if (!scheme) {
    if (base.hostname === null && !base.pathname.startsWith("/") && !text.startsWith("#")) return null;
    server = base;
    if (!path) [path, search] = [base.pathname, search ?? base.search];
    else if (!path.startsWith("/")) path = base.pathname.replace(/[^/]*$/, "") + path;
  }
  if (!server) return null;
  const opaque = server.hostname === null && !path.startsWith("/");
  const pathname = opaque ? escape(path, "opaquePath") : escape(withoutDots(path), "pathname") || (special ? "/" : "");
  return { ...server, protocol, pathname, search: escape(search ?? "", "search"), hash: escape(hash, "hash") };
}

class URL {
  #parts;
  #parameters = new URLSearchParams();

  constructor(input, base) {
    const baseParts = base === undefined ? undefined : parseParts(String(base));
    this.#adopt(baseParts === null ? null : parseParts(String(input), baseParts), input);
    Object.defineProperty(this.#parameters, ON_CHANGE, { value: (text) => (this.#parts.search = prefixed("?", text)) });
  }

  #adopt(parts, input) {
    if (!parts) throw Object.assign(coded(TypeError, "ERR_INVALID_URL", "Invalid URL"), { input: String(input) });
    this.#parts = parts;
    this.#parameters[RESET](parts.search);
  }

  static canParse(input, base) {
    return URL.parse(input, base) !== null;
  }

  static parse(input, base) {
    try {
      return new URL(input, base);
    } catch {
      return null;
    }
  }

  static {
    const cleaners = {
      protocol: (text) => `${text.split(":")[0]}:`,
      username: (text) => escape(text, "user"),
      password: (text) => escape(text, "user"),
      hostname: String,
      port: String,
      pathname: (text) => escape(prefixed("/", text), "pathname"),
      search: (text) => escape(prefixed("?", text), "search"),
      hash: (text) => prefixed("#", text),
    };
    for (const [part, clean] of Object.entries(cleaners)) {
      Object.defineProperty(this.prototype, part, {
        get() {
          const value = this.#parts[part] ?? "";
          return value === "?" || value === "#" ? "" : value;
        },
        // A value that would spoil the URL is ignored, as the standard says.
        set(value) {
          this.#adopt(parseParts(serialise({ ...this.#parts, [part]: clean(String(value)) })) ?? this.#parts);
        },
      });
    }
  }

  get href() {
    return serialise(this.#parts);
  }

  set href(text) {
    this.#adopt(parseParts(String(text)), text);
  }

  get host() {
    return this.hostname + prefixed(":", this.port);
  }

  set host(text) {
    [, this.hostname, this.port] = /^(.*?)(?::(\d*))?$/s.exec(text).map((part) => part ?? this.port);
  }

  get origin() {
    return DEFAULT_PORTS[this.protocol] ? `${this.protocol}//${this.host}` : "null";
  }

  get searchParams() {
    return this.#parameters;
  }

  toString() {
    return this.href;
  }

  get [Symbol.toStringTag]() {
    return "URL";
  }

  toJSON() {
    return this.href;
  }

  [Symbol.for("nodejs.util.inspect.custom")](depth, options, inspect) {
    return `URL ${inspect(Object.fromEntries(SHOWN.map((name) => [name, this[name]])), options)}`;
  }
}

function serialise({ protocol, username, password, hostname, port, pathname, search, hash }) {
  const user = username || password ? `${username}${password && ":"}${password}@` : "";
  return protocol + (hostname === null ? "" : `//${user}${hostname}${prefixed(":", port)}`) + pathname + search + hash;
}

function fileURLToPath(given) {
  if (typeof given === "string" && /^file:\/\/(\/[\w@+-][\w.@+-]*)+$/.test(given)) return given.slice(7);
  const url = new URL(given);
  if (url.protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(path) {
  const absolute = require("path").resolve(path) + (/.\/$/.test(path) ? "/" : "");
  return new URL(`file://${absolute.replace(/[%?#\\\n\r\t]| $/g, encodeURIComponent)}`);
}

function urlToHttpOptions(url) {
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  const options = {
    protocol,
    hostname: hostname.replace(/^\[|]$/g, ""),
    hash,
    search,
    pathname,
    path: pathname + search,
    href,
  };
  if (port) options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

module.exports = {
  URL,
  URLSearchParams,
  fileURLToPath,
  pathToFileURL,
  urlToHttpOptions,
  domainToASCII,
  domainToUnicode: (domain) => require("punycode").toUnicode(domain),
  ...legacy,
};
