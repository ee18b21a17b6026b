// The older interface of `url`, which takes any text and never checks it against the standard.
const querystring = require("querystring");
const { extend } = require("internal/define");
const { requireType } = require("internal/errors");

const FIELDS = "protocol slashes auth host port hostname hash search query pathname path href".split(" ");
const SLASHED = /^(https?|ftp|gopher|file|wss?):$/;
const prefixed = (mark, text) => (text && !text.startsWith(mark) ? mark + text : (text ?? ""));
const escaped = (text) =>
  text.replace(/[\t\n\r "'<>\\^`{|}]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);

function Url() {
  for (const field of FIELDS) this[field] = null;
}

function readHost(url, rest) {
  const [, auth, host, after] = /^(?:([^/?#]*)@)?(\[[^\]]*](?::\d*)?|[^/?#\s"%';<>\\^`{|}]*)(.*)$/s.exec(rest);
  const [, name, port] = /^(.*?)(?::(\d*))?$/s.exec(host.toLowerCase());
  Object.assign(url, { auth: auth === undefined ? null : decodeURIComponent(auth), port: port || null });
  Object.assign(url, { host: name + prefixed(":", port), hostname: name.replace(/^\[|]$/g, "") });
  return after;
}

extend(Url, null, {
  parse(text, parsesQuery, slashesMeanHost) {
    const turned = requireType("url", "string", text)
      .trim()
      .replace(/^[^?#]*/, (start) => start.replaceAll("\\", "/"));
    let [, protocol, rest] = /^([a-z0-9.+-]+:)?(.*)$/is.exec(turned);
    this.protocol = protocol?.toLowerCase() ?? null;
    if (rest.startsWith("//") && (protocol || slashesMeanHost || /^\/\/[^@/]+@[^@/]+/.test(rest)))
      [this.slashes, rest] = [true, rest.slice(2)];
    if (this.slashes || (protocol && !SLASHED.test(this.protocol) && this.protocol !== "javascript:"))
      rest = readHost(this, rest);
    const [, pathname, search = null, hash = null] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(escaped(rest));
    const query = search?.slice(1) ?? null;
    Object.assign(this, { hash, search, query: parsesQuery ? querystring.parse(query) : query });
    this.pathname = pathname || (SLASHED.test(this.protocol) && this.hostname ? "/" : null);
    this.path = (this.pathname ?? "") + (search ?? "") || null;
    this.href = this.format();
    return this;
  },

  format() {
    const protocol = this.protocol ? this.protocol.replace(/:?$/, ":") : "";
    const name = this.hostname?.includes(":") && !this.hostname.startsWith("[") ? `[${this.hostname}]` : this.hostname;
    const place = this.host || (name ? name + prefixed(":", String(this.port ?? "")) : "");
    const host = place && this.auth ? `${encodeURIComponent(this.auth).replace(/%3A/gi, ":")}@${place}` : place;
    const search = this.search || (Object(this.query) === this.query ? querystring.stringify(this.query) : "");
    const pathname = (this.pathname ?? "").replace(/[#?]/g, encodeURIComponent);
    const hasSlashes = this.slashes || (SLASHED.test(protocol) && (host || protocol === "file:"));
    const start = hasSlashes ? `//${host}${prefixed("/", pathname)}` : host + pathname;
    return protocol + start + prefixed("?", search).replaceAll("#", "%23") + prefixed("#", this.hash);
  },

  resolve(relative) {
    return resolve(this.format(), relative);
  },

  resolveObject(relative) {
    return parse(this.resolve(format(relative)));
  },
});

const parse = (text, ...how) => (text instanceof Url ? text : new Url().parse(text, ...how));

function format(url, { fragment = true, search = true, auth = true } = {}) {
  if (!(url instanceof URL)) return Url.prototype.format.call(typeof url === "string" ? parse(url) : url);
  return Object.assign(
    new URL(url),
    !fragment && { hash: "" },
    !search && { search: "" },
    !auth && { username: "", password: "" },
  ).href;
}

// A base with no scheme is given one for the while.
function resolve(from, to) {
  const NOWHERE = "nowhere://host";
  if (URL.canParse(to, from)) return new URL(to, from).href;
  const joined = new URL(to, new URL(from, `${NOWHERE}/`)).href;
  if (!joined.startsWith(NOWHERE)) return joined.replace(/^nowhere:/, "");
  return joined.slice(NOWHERE.length + (from.startsWith("/") || to.startsWith("/") ? 0 : 1));
}

module.exports = { Url, parse, format, resolve };
