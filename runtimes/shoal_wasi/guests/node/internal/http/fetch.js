// `fetch`, on `http` and `https`.
const { PassThrough, pipeline } = require("stream");
const { fieldsOf } = require("internal/http/headers");
const { BODILESS_STATUSES, Request, Response, takeContent } = require("internal/http/messages");
const { pairsOf } = require("internal/http/outgoing");

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const USUAL_HEADERS = {
  accept: "*/*",
  "accept-language": "*",
  "sec-fetch-mode": "cors",
  "user-agent": "node",
  "accept-encoding": "gzip, deflate",
};
const agents = {};

function send(url, method, headers, content, signal) {
  if (!/^https?:$/.test(url.protocol)) throw new Error("unknown scheme");
  const client = require(url.protocol.slice(0, -1));
  const agent = (agents[url.protocol] ??= new client.Agent({ keepAlive: true, timeout: 4000 }));
  return new Promise((resolve, reject) => {
    const request = client.request(url, { method, agent, signal }, resolve).on("error", reject);
    for (const [name] of fieldsOf(headers)) request.setHeader(name, headers.get(name));
    for (const [name, value] of Object.entries(USUAL_HEADERS)) if (!headers.has(name)) request.setHeader(name, value);
    if (content) request.useChunkedEncodingByDefault = true;
    if (!content || Buffer.isBuffer(content)) request.end(content);
    else pipeline(content, request, (error) => error && reject(error));
  });
}

function bodyOf(incoming, signal) {
  const body = new PassThrough().on("error", () => {}); // Whoever reads it gets the error.
  const isPacked = /^(x-)?gzip$|^deflate$/i.test(incoming.headers["content-encoding"]);
  const source = isPacked ? incoming.pipe(require("zlib").createUnzip()) : incoming;
  const fail = (cause) => body.destroy(signal.aborted ? signal.reason : new TypeError("terminated", { cause }));
  for (const stream of new Set([incoming, source])) stream.on("error", fail);
  return source.pipe(body).on("close", () => incoming.destroy());
}

function responseOf(incoming, url, method, signal) {
  const { statusCode: status, statusMessage: statusText, rawHeaders } = incoming;
  const isEmpty = method === "HEAD" || BODILESS_STATUSES.includes(status);
  if (isEmpty) incoming.resume();
  const response = new Response(isEmpty ? null : bodyOf(incoming, signal), {
    statusText,
    headers: pairsOf(rawHeaders),
  });
  return Object.assign(response, { status, type: "basic", url: url.href.replace(/#.*/s, "") });
}

function fromData(url) {
  const [, type, isBase64, data] = /^data:(.*?)(;base64)?,(.*)$/is.exec(url);
  const text = require("querystring").unescape(data);
  return new Response(Buffer.from(text, isBase64 ? "base64" : "utf8"), {
    headers: { "content-type": type || "text/plain;charset=US-ASCII" },
  });
}

async function follow(request, content) {
  const { headers, redirect, signal } = request;
  let [url, method] = [new URL(request.url), request.method];
  if (url.protocol === "data:") return fromData(request.url);
  for (let count = 0; count <= MOST_REDIRECTS; count++) {
    const incoming = await send(url, method, headers, content, signal);
    const {
      statusCode: status,
      headers: { location },
    } = incoming;
    if (!REDIRECTS.includes(status) || !location || redirect === "manual")
      return Object.assign(responseOf(incoming, url, method, signal), { redirected: count > 0 });
    incoming.resume();
    if (redirect === "error") throw new Error("unexpected redirect");
    const next = new URL(location, url);
    if (next.origin !== url.origin)
      for (const name of ["authorization", "proxy-authorization", "cookie", "host"]) headers.delete(name);
    if (status === 303 ? method !== "HEAD" : status < 303 && method === "POST") {
      [method, content] = ["GET", null];
      for (const name of ["content-type", "content-length", "content-encoding"]) headers.delete(name);
    }
    if (content && !Buffer.isBuffer(content)) throw new Error("a streamed body cannot be sent again after a redirect");
    url = next;
  }
  throw new Error("redirect count exceeded");
}

async function fetch(input, options = undefined) {
  const request = new Request(input, options);
  if (request.signal.aborted) throw request.signal.reason;
  return follow(request, takeContent(request)).catch((cause) => {
    throw request.signal.aborted ? request.signal.reason : new TypeError("fetch failed", { cause });
  });
}

module.exports = { fetch };
