// HTTP/1.1. The parts are in internal/http/.
const { Agent } = require("internal/http/agent");
const { ClientRequest, clientOf } = require("internal/http/client");
const { IncomingMessage } = require("internal/http/incoming");
const { OutgoingMessage, validateHeaderName, validateHeaderValue } = require("internal/http/outgoing");
const { MAX_HEADER_SIZE } = require("internal/http/parser");
const { Server, ServerResponse } = require("internal/http/server");

module.exports = {
  ...require("internal/http/statuses"),
  ...clientOf(module),
  Agent,
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  Server,
  ServerResponse,
  createServer: (options, listener) => new Server(options, listener),
  globalAgent: new Agent({ keepAlive: true, timeout: 5000 }),
  maxHeaderSize: MAX_HEADER_SIZE,
  validateHeaderName,
  validateHeaderValue,
};
