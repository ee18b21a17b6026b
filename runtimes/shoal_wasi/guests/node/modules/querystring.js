// Query strings.
const { Buffer } = require("buffer");

// Unlike decodeURIComponent, it leaves what is malformed as it is.
const unescape = (text) =>
  text.replace(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());

function pairs(text, separator = "&", equals = "=") {
  return text
    .split(separator)
    .filter(Boolean)
    .map((field) => {
      const [name, ...value] = field.replaceAll("+", " ").split(equals);
      return [unescape(name), unescape(value.join(equals))];
    });
}

function parse(text, separator, equals) {
  const result = Object.create(null);
  for (const [name, value] of pairs(text ?? "", separator ?? undefined, equals ?? undefined)) {
    result[name] = name in result ? [result[name], value].flat() : value;
  }
  return result;
}

function stringify(object, separator, equals) {
  const encode = (value) => encodeURIComponent(Object(value) === value ? "" : (value ?? ""));
  const fields = Object.entries(object ?? {}).flatMap(([name, values]) =>
    [values].flat().map((value) => encode(name) + (equals ?? "=") + encode(value)),
  );
  return fields.join(separator ?? "&");
}

module.exports = Object.defineProperty(
  { parse, decode: parse, stringify, encode: stringify, escape: encodeURIComponent, unescape },
  "_pairs",
  { value: pairs },
);
