// The parser under `http`, in the shape of Node's own, which tools that mock HTTP feed for themselves.
const { wantsKeepAlive, begin } = require("internal/http/incoming");
const { Parser } = require("internal/http/parser");
const { METHODS } = require("internal/http/statuses");

class HTTPParser {
  static REQUEST = 1;
  static RESPONSE = 2;
  static kOnMessageBegin = 0;
  static kOnHeaders = 1;
  static kOnHeadersComplete = 2;
  static kOnBody = 3;
  static kOnMessageComplete = 4;
  #parser;

  initialize(type) {
    this.#parser = new Parser(type === HTTPParser.REQUEST, {
      onHead: (start, fields) => this.#onHead(begin({}, start, fields)),
      onBody: (bytes) => this[HTTPParser.kOnBody]?.(bytes),
      onEnd: () => this[HTTPParser.kOnMessageComplete]?.(),
    });
  }

  #onHead(head) {
    const { httpVersionMajor: major, httpVersionMinor: minor, rawHeaders, url, statusCode, statusMessage } = head;
    const [method, upgrades] = [head.method && METHODS.indexOf(head.method), head.headers.upgrade !== undefined];
    this[HTTPParser.kOnMessageBegin]?.();
    const details = [major, minor, rawHeaders, method, url, statusCode, statusMessage, upgrades, wantsKeepAlive(head)];
    return (
      !this[HTTPParser.kOnHeadersComplete]?.(...details) &&
      !(statusCode < 200 || statusCode === 204 || statusCode === 304)
    );
  }

  execute(bytes) {
    return this.#parser.feed(Buffer.from(bytes)) ?? bytes.length;
  }

  finish() {
    this.#parser.finish();
  }

  // It holds nothing but ordinary memory.
  free() {}

  close() {}

  remove() {}

  unconsume() {}
}

module.exports = { HTTPParser, methods: METHODS };
