// As much of Intl as scripts commonly use. The engine has no locale data, so any other locale or option is refused.
const { defineLazily, from, hide } = require("internal/define");

const SEPARATORS = {
  en: [",", "."],
  "en-US": [",", "."],
  "en-GB": [",", "."],
  "en-CA": [",", "."],
  de: [".", ","],
  "de-DE": [".", ","],
};
const CURRENCIES = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹" };
const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const PUNCTUATION = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const DATE_PARTS = ["weekday", "year", "month", "day"];
const TIME_PARTS = ["hour", "minute", "second"];

function unsupported(what) {
  return new RangeError(`${what} is not supported: this sandbox's JavaScript has only a small part of Intl`);
}

function chooseLocale(locales, known) {
  const locale = [locales].flat()[0] ?? "en-US";
  if (locale === "default") return "en-US";
  if (!known.includes(locale)) throw unsupported(`The locale ${locale}`);
  return locale;
}

function refuseOthers(options, known) {
  const other = Object.keys(options).find((key) => !known.includes(key));
  if (other) throw unsupported(`The option ${other}`);
}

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

function localFields(date, timeZone) {
  if (timeZone) native.set_zone(timeZone);
  const fields = {
    weekday: date.getDay(),
    year: date.getFullYear(),
    month: date.getMonth() + 1,
    day: date.getDate(),
    hour: date.getHours(),
    minute: date.getMinutes(),
    second: date.getSeconds(),
  };
  if (timeZone) native.set_zone(process.env.TZ ?? "UTC");
  return fields;
}

const twoDigits = (number) => String(number % 100).padStart(2, "0");
const named = (name, style) => (style === "long" ? name : name.slice(0, style === "short" ? 3 : 1));

function dateText(fields, locale, options) {
  const inWords = ["long", "short", "narrow"].includes(options.month);
  const padded = (part) => options[part] === "2-digit" || (part !== "year" && !inWords && !/^en(-US)?$/.test(locale));
  const [year, month, day] = ["year", "month", "day"].map(
    (part) => options[part] && (padded(part) ? twoDigits(fields[part]) : fields[part]),
  );
  const join = (parts, separator) => parts.filter(Boolean).join(separator);
  const weekday = options.weekday && named(DAYS[fields.weekday], options.weekday);
  if (!inWords) {
    const order = { "en-GB": [day, month, year], "en-CA": [year, month, day] }[locale] ?? [month, day, year];
    return join([weekday, join(order, locale === "en-CA" ? "-" : "/")], ", ");
  }
  const name = named(MONTHS[fields.month - 1], options.month);
  return join(
    [
      weekday,
      locale === "en-GB" ? join([day, name, year], " ") : join([join([name, day], " "), year], day ? ", " : " "),
    ],
    ", ",
  );
}

function timeText(fields, locale, options) {
  const twelve = options.hour12 ?? locale !== "en-GB";
  const hour = twelve ? fields.hour % 12 || 12 : fields.hour;
  const parts = TIME_PARTS.filter((part) => options[part]).map((part) => {
    if (part !== "hour") return twoDigits(fields[part]);
    return twelve && options.hour === "numeric" ? hour : twoDigits(hour);
  });
  return parts.join(":") + (twelve && options.hour ? (fields.hour < 12 ? " AM" : " PM") : "");
}

// Spells out `dateStyle` and `timeStyle`.
function withoutStyles({ dateStyle, timeStyle, ...options }, locale) {
  const [year, day, hour, minute] = Array(4).fill("numeric");
  const dates = {
    full: { weekday: "long", year, month: "long", day },
    long: { year, month: "long", day },
    medium: { year, month: "short", day },
    short: { year: /^en(-US)?$/.test(locale) ? "2-digit" : year, month: "numeric", day },
  };
  const times = { medium: { hour, minute, second: "numeric" }, short: { hour, minute } };
  if (dateStyle && !dates[dateStyle]) throw unsupported(`The dateStyle ${dateStyle}`);
  if (timeStyle && !times[timeStyle]) throw unsupported(`The timeStyle ${timeStyle}`);
  return { ...options, ...dates[dateStyle], ...times[timeStyle] };
}

function formatDate(date, locales, asked = {}, usualParts) {
  if (Number.isNaN(date.getTime())) return "Invalid Date";
  const locale = chooseLocale(locales, ["en", "en-US", "en-GB", "en-CA"]);
  const given = withoutStyles(asked, locale);
  refuseOthers(given, [...DATE_PARTS, ...TIME_PARTS, "timeZone", "hour12"]);
  const chooses = [...DATE_PARTS, ...TIME_PARTS].some((part) => given[part]);
  const options = chooses ? given : { ...given, ...Object.fromEntries(usualParts.map((part) => [part, "numeric"])) };
  const fields = localFields(date, options.timeZone);
  const texts = [dateText(fields, locale, options), timeText(fields, locale, options)];
  return texts.filter(Boolean).join(options.month === "long" ? " at " : ", ");
}

// The keys of the Unicode collation algorithm, roughly: letters first, then accents, then lower case before upper.
function collationKeys(text, numeric) {
  const decomposed = text.normalize("NFD");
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
      return formatDate(this, locales, options, parts);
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

// Each may be called with or without `new`.
module.exports = {
  NumberFormat: function (locales, options) {
    return {
      format: (value) => formatNumber(value, locales, options),
      resolvedOptions: () => ({ locale: "en-US", numberingSystem: "latn", ...options }),
    };
  },
  DateTimeFormat: function (locales, options) {
    return {
      format: (date = Date.now()) => formatDate(new Date(date), locales, options, USUAL_DATE),
      resolvedOptions: () => ({ locale: "en-US", timeZone: process.env.TZ ?? "UTC", ...options }),
    };
  },
  Collator: function (locales, options) {
    return { compare: (a, b) => compareText(a, b, options), resolvedOptions: () => ({ locale: "en-US", ...options }) };
  },
  getCanonicalLocales: (locales = []) =>
    [locales].flat().map((tag) => tag.toLowerCase().replace(/-[a-z]{2}\b/, (region) => region.toUpperCase())),
};
hide(module.exports, "shared", { chooseLocale, formatNumber });
defineLazily(module.exports, from("internal/intl_text", "Segmenter ListFormat PluralRules RelativeTimeFormat"));
