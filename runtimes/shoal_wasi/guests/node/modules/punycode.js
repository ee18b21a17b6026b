// Punycode, as RFC 3492 defines it, for international host names.
const [BASE, LOWEST, HIGHEST, SKEW, DAMP, FIRST_BIAS, FIRST_CODE] = [36, 1, 26, 38, 700, 72, 128];
const DIGITS = "abcdefghijklmnopqrstuvwxyz0123456789";

const codesOf = (text) => Array.from(text, (character) => character.codePointAt(0));
const threshold = (step, bias) => Math.min(Math.max(step - bias, LOWEST), HIGHEST);

function adapted(change, count, isFirst) {
  let scaled = Math.floor(change / (isFirst ? DAMP : 2));
  scaled += Math.floor(scaled / count);
  let bias = 0;
  for (; scaled > ((BASE - LOWEST) * HIGHEST) / 2; bias += BASE) scaled = Math.floor(scaled / (BASE - LOWEST));
  return bias + Math.floor(((BASE - LOWEST + 1) * scaled) / (scaled + SKEW));
}

function digitsOf(number, bias) {
  let text = "";
  for (let step = BASE, limit; number >= (limit = threshold(step, bias)); step += BASE) {
    text += DIGITS[limit + ((number - limit) % (BASE - limit))];
    number = Math.floor((number - limit) / (BASE - limit));
  }
  return text + DIGITS[number];
}

function encode(text) {
  const codes = codesOf(text);
  const basic = text.replace(/[^\0-\x7f]/gu, "");
  let [output, placed, previous, change, bias] = [basic && `${basic}-`, basic.length, FIRST_CODE, 0, FIRST_BIAS];
  for (const next of [...new Set(codes)].filter((code) => code >= FIRST_CODE).sort((a, b) => a - b)) {
    change += (next - previous) * (placed + 1);
    for (const code of codes) {
      if (code < next) change++;
      if (code !== next) continue;
      output += digitsOf(change, bias);
      bias = adapted(change, placed + 1, placed === basic.length);
      [change, placed] = [0, placed + 1];
    }
    [change, previous] = [change + 1, next + 1];
  }
  return output;
}

function decode(text) {
  const dash = text.lastIndexOf("-");
  const codes = codesOf(text.slice(0, Math.max(dash, 0)));
  let [code, position, bias] = [FIRST_CODE, 0, FIRST_BIAS];
  for (let index = dash + 1; index < text.length; position++) {
    const before = position;
    for (let step = BASE, weight = 1; ; weight *= BASE - threshold(step, bias), step += BASE) {
      const digit = DIGITS.indexOf(text[index++]?.toLowerCase());
      if (digit < 0) throw new RangeError("Invalid input");
      position += digit * weight;
      if (digit < threshold(step, bias)) break;
    }
    bias = adapted(position - before, codes.length + 1, before === 0);
    code += Math.floor(position / (codes.length + 1));
    position %= codes.length + 1;
    codes.splice(position, 0, code);
  }
  return String.fromCodePoint(...codes);
}

const eachLabel = (change) => (domain) =>
  domain.replace(/[\u3002\uff0e\uff61]/g, ".").replace(/[^.@]+(?!.*@)/g, change);

module.exports = {
  encode,
  decode,
  toASCII: eachLabel((label) => (/[^\0-\x7f]/.test(label) ? `xn--${encode(label)}` : label)),
  toUnicode: eachLabel((label) => (label.startsWith("xn--") ? decode(label.slice(4)) : label)),
  ucs2: { decode: codesOf, encode: (codes) => String.fromCodePoint(...codes) },
  version: "2.1.0",
};
