// As much of Intl as scripts commonly use, and the methods of numbers, dates and strings that rest on it.
const { defineLazily, extend, from, hide } = require("internal/define");
const { TIME_PARTS, partsOfDate, resolveDateOptions } = require("internal/intl/dates");
const { ENGLISH, chooseLocale, refuseOthers, textOf, unsupported } = require("internal/intl/locales");

const SEPARATORS = {
  en: [",", "."],
  "en-US": [",", "."],
  "en-GB": [",", "."],
  "en-CA": [",", "."],
  de: [".", ","],
  "de-DE": [".", ","],
};
const CURRENCIES = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹" };
// Letters that Unicode does not take apart, though they sort as plain ones with an accent.
const PLAIN_FORMS = Object.fromEntries(
  "øo ØO łl ŁL đd ĐD ðd ÐD ħh ĦH ıi æae ÆAE œoe ŒOE ßss".split(" ").map((pair) => [pair[0], `${pair.slice(1)}\u0338`]),
);
const STRUCK = new RegExp(`[${Object.keys(PLAIN_FORMS).join("")}]`, "g");
const PUNCTUATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

// Rounds half away from zero on the decimal digits, as Intl does and toFixed does not.
function roundedDigits(number, places) {
  const [digits, exponent = 0] = String(number).split("e");
  const scaled =
    typeof number === "bigint"
      ? number * 10n ** BigInt(places)
      : BigInt(Math.round(Number(`${digits}e${Number(exponent) + places}`)));
  const text = String(scaled).padStart(places + 1, "0");
  return [text.slice(0, text.length - places), text.slice(text.length - places)];
}

function formatNumber(value, locales, options = {}) {
  refuseOthers(options, [
    "style",
    "currency",
    "minimumFractionDigits",
    "maximumFractionDigits",
    "minimumIntegerDigits",
    "useGrouping",
  ]);
  const [group, point] = SEPARATORS[chooseLocale(locales, Object.keys(SEPARATORS))];
  const { style = "decimal", currency } = options;
  if (!["decimal", "currency", "percent"].includes(style)) throw unsupported(`The style ${style}`);
  const usual = style === "currency" && currency !== "JPY" ? 2 : 0;
  const fewest = options.minimumFractionDigits ?? Math.min(usual, options.maximumFractionDigits ?? usual);
  const most = options.maximumFractionDigits ?? Math.max(fewest, style === "decimal" ? 3 : usual);

  const number = typeof value === "bigint" ? value : Number(value) * (style === "percent" ? 100 : 1);
  const size = number < 0 ? -number : number;
  let text = size === Infinity ? "∞" : "NaN";
  if (size < Infinity) {
    const [whole, fraction] = roundedDigits(size, most);
    const shown = fraction.replace(/0+$/, "").padEnd(fewest, "0");
    text = whole.padStart(options.minimumIntegerDigits ?? 1, "0");
    if (options.useGrouping !== false) text = text.replace(/\B(?=(\d{3})+$)/g, group);
    if (shown) text += point + shown;
  }
  const sign = number < 0 || Object.is(number, -0) ? "-" : "";
  const symbol = style === "percent" ? "%" : style === "currency" && (CURRENCIES[currency] ?? currency);
  if (!symbol) return sign + text;
  if (point === ",") return `${sign}${text}\u00a0${symbol}`;
  return style === "percent" ? `${sign}${text}%` : `${sign}${symbol}${symbol.length > 1 ? "\u00a0" : ""}${text}`;
}

// The keys of the Unicode collation algorithm, roughly: letters first, then accents, then lower case before upper.
function collationKeys(text, numeric) {
  const decomposed = text.normalize("NFD").replace(STRUCK, (letter) => PLAIN_FORMS[letter]);
  const bare = decomposed.replace(/[\u0300-\u036f]/g, "");
  let letters = bare
    .toLowerCase()
    .replace(/[^a-z0-9\x80-\uffff]/g, (mark) => String.fromCharCode(PUNCTUATION.indexOf(mark) + 1));
  if (numeric) letters = letters.replace(/\d+/g, (digits) => digits.padStart(40, "0"));
  return [letters, decomposed.toLowerCase().replace(/[^\u0300-\u036f]/g, " "), bare.replace(/\p{Lu}/gu, "\uffff")];
}

function compareText(a, b, { numeric = false, sensitivity = "variant" } = {}) {
  if (!numeric && /^[a-z]*$/.test(a + b)) return a < b ? -1 : Number(a > b);
  const [first, second] = [a, b].map((text) => collationKeys(String(text), numeric));
  const level = { base: [0], accent: [0, 1], case: [0, 2], variant: [0, 1, 2] }[sensitivity].find(
    (index) => first[index] !== second[index],
  );
  if (level === undefined) return 0;
  return first[level] < second[level] ? -1 : 1;
}

function defineMethods(prototype, methods) {
  for (const [name, value] of Object.entries(methods))
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
}

const USUAL_DATE = ["year", "month", "day"];
for (const { prototype } of [Number, BigInt]) {
  defineMethods(prototype, {
    toLocaleString(locales, options) {
      return formatNumber(this.valueOf(), locales, options);
    },
  });
}
for (const [name, parts] of Object.entries({
  toLocaleDateString: USUAL_DATE,
  toLocaleTimeString: TIME_PARTS,
  toLocaleString: [...USUAL_DATE, ...TIME_PARTS],
})) {
  defineMethods(Date.prototype, {
    [name](locales, options) {
      return Number.isNaN(this.getTime())
        ? "Invalid Date"
        : textOf(partsOfDate(this, resolveDateOptions(locales, options, parts)));
    },
  });
}
const { toString: plainDateText } = Date.prototype;
defineMethods(Date.prototype, {
  toString() {
    const text = plainDateText.call(this);
    return (process.env.TZ ?? "UTC") === "UTC" ? text.replace(/GMT.*/, "$& (Coordinated Universal Time)") : text;
  },
});
defineMethods(String.prototype, {
  localeCompare(other, locales, options) {
    return compareText(String(this), String(other), options);
  },
});

// Each may be called with or without `new`. `methodsFor` gives an instance's own functions, which work when passed
// around.
function service(name, methodsFor) {
  function Type(locales, options) {
    if (!(this instanceof Type)) return new Type(locales, options);
    for (const [key, method] of Object.entries(methodsFor(locales, options ?? {}))) hide(this, key, method);
  }
  Type.supportedLocalesOf = (locales = []) => [locales].flat().filter((locale) => ENGLISH.includes(locale));
  return extend(Object.defineProperty(Type, "name", { value: name }), null, { [Symbol.toStringTag]: `Intl.${name}` });
}

const refusal = (what) => () => {
  throw unsupported(what);
};

module.exports = {
  NumberFormat: service("NumberFormat", (locales, options) => ({
    format: (value) => formatNumber(value, locales, options),
    resolvedOptions: () => ({ locale: "en-US", numberingSystem: "latn", ...options }),
  })),
  DateTimeFormat: service("DateTimeFormat", (locales, given) => {
    const options = resolveDateOptions(locales, given, USUAL_DATE);
    const formatToParts = (date = Date.now()) => partsOfDate(new Date(Number(date)), options);
    const ranges = { formatRange: refusal("formatRange"), formatRangeToParts: refusal("formatRangeToParts") };
    return {
      format: (date) => textOf(formatToParts(date)),
      formatToParts,
      resolvedOptions: () => ({ ...options }),
      ...ranges,
    };
  }),
  Collator: service("Collator", (locales, options) => ({
    compare: (a, b) => compareText(a, b, options),
    resolvedOptions: () => ({ locale: "en-US", ...options }),
  })),
  getCanonicalLocales: (locales = []) =>
    [locales].flat().map((tag) => tag.toLowerCase().replace(/-[a-z]{2}\b/, (region) => region.toUpperCase())),
};
defineLazily(module.exports, from("internal/intl/text", "Segmenter ListFormat PluralRules RelativeTimeFormat"), false);
