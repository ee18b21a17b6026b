// Only HTTP/1.1 is spoken. Packages load this module to offer both, and read its constants.
const { refusals } = require("internal/errors");

module.exports = {
  constants: Object.fromEntries(
    ["authority", "method", "path", "scheme", "status"].map((name) => [
      `HTTP2_HEADER_${name.toUpperCase()}`,
      `:${name}`,
    ]),
  ),
  ...refusals(
    "http2",
    "connect getDefaultSettings createServer createSecureServer Http2ServerRequest Http2ServerResponse",
    "use http",
  ),
};
