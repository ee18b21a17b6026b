// Dates and times in English, as lists of { type, value }.
const { chooseLocale, refuseOthers, unsupported } = require("internal/intl/locales");

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DATE_PARTS = ["weekday", "year", "month", "day"];
const TIME_PARTS = ["hour", "minute", "second"];
const OTHER_OPTIONS = ["era", "timeZone", "timeZoneName", "hour12", "hourCycle", "fractionalSecondDigits"];
// The zones that have a name in American English, with their standard offsets in hours. Any other is shown by its
// offset.
const ZONE_NAMES = [
  [/^(America\/(New_York|Toronto|Detroit)|US\/Eastern)$/, "Eastern", -5],
  [/^(America\/(Chicago|Winnipeg)|US\/Central)$/, "Central", -6],
  [/^(America\/(Denver|Phoenix|Edmonton)|US\/Mountain)$/, "Mountain", -7],
  [/^(America\/(Los_Angeles|Vancouver)|US\/Pacific)$/, "Pacific", -8],
];

const ownZone = () => process.env.TZ || "UTC";
const isUniversal = (zone) => /^(Etc\/)?(UTC|GMT)$/i.test(zone);
const twoDigits = (number) => String(number % 100).padStart(2, "0");
const named = (name, style) => (style === "long" ? name : name.slice(0, style === "short" ? 3 : 1));
const part = (type, value) => (value === undefined ? [] : [{ type, value: String(value) }]);
// Joins those lists of parts that are not empty.
const join = (separator, ...lists) =>
  lists
    .filter((list) => list.length)
    .flatMap((list, index) => [...part("literal", index ? separator : undefined), ...list]);

function fieldsOf(date, zone) {
  if (zone !== ownZone()) native.set_zone(zone);
  const fields = {
    weekday: date.getDay(),
    year: date.getFullYear(),
    month: date.getMonth() + 1,
    day: date.getDate(),
    hour: date.getHours(),
    minute: date.getMinutes(),
    second: date.getSeconds(),
    fraction: String(date.getMilliseconds()).padStart(3, "0"),
    offset: -date.getTimezoneOffset(),
  };
  if (zone !== ownZone()) native.set_zone(ownZone());
  return fields;
}

function dateParts(fields, options) {
  const { locale } = options;
  const inWords = ["long", "short", "narrow"].includes(options.month);
  const padded = (type) => options[type] === "2-digit" || (type !== "year" && !inWords && !/^en(-US)?$/.test(locale));
  const shown = { ...fields, year: fields.year > 0 ? fields.year : 1 - fields.year };
  const [year, month, day] = ["year", "month", "day"].map((type) =>
    part(type, options[type] && (padded(type) ? twoDigits(shown[type]) : shown[type])),
  );
  const weekday = part("weekday", options.weekday && named(DAYS[fields.weekday], options.weekday));
  const eras = { long: ["Before Christ", "Anno Domini"], short: ["BC", "AD"], narrow: ["B", "A"] }[options.era];
  const era = part("era", eras?.[Number(fields.year > 0)]);
  const name = part("month", inWords ? named(MONTHS[fields.month - 1], options.month) : undefined);
  let date = join(
    locale === "en-CA" ? "-" : "/",
    ...({ "en-GB": [day, month, year], "en-CA": [year, month, day] }[locale] ?? [month, day, year]),
  );
  if (inWords)
    date = locale === "en-GB" ? join(" ", day, name, year) : join(day.length ? ", " : " ", join(" ", name, day), year);
  return join(" ", join(", ", weekday, date), era);
}

function zoneName(offset, { timeZone, timeZoneName: style, locale }) {
  if (isUniversal(timeZone) && (style === "short" || style === "long"))
    return style === "short" ? "UTC" : "Coordinated Universal Time";
  const [, region, standard] = (locale !== "en-GB" && ZONE_NAMES.find(([pattern]) => pattern.test(timeZone))) || [];
  const words = [region, offset === standard * 60 ? "Standard" : "Daylight", "Time"];
  if (region && (style === "short" || style === "long"))
    return style === "long" ? words.join(" ") : words.map((word) => word[0]).join("");
  const [sign, hours, minutes] = [offset < 0 ? "-" : "+", Math.floor(Math.abs(offset) / 60), Math.abs(offset) % 60];
  if (style.startsWith("long")) return `GMT${sign}${twoDigits(hours)}:${twoDigits(minutes)}`;
  return offset ? `GMT${sign}${hours}${minutes ? `:${twoDigits(minutes)}` : ""}` : "GMT";
}

function timeParts(fields, options) {
  const { locale, hour12, fractionalSecondDigits: digits } = options;
  const usualCycle = locale === "en-GB" ? "h23" : "h12";
  const cycle =
    hour12 === undefined ? (options.hourCycle ?? usualCycle) : hour12 ? "h12" : locale === "en-GB" ? "h23" : "h24";
  const hour = { h11: fields.hour % 12, h12: fields.hour % 12 || 12, h23: fields.hour, h24: fields.hour || 24 }[cycle];
  const isTwelve = cycle < "h2";
  const shown = { ...fields, hour };
  const clock = TIME_PARTS.map((type) =>
    part(
      type,
      options[type] && (type === "hour" && isTwelve && options.hour === "numeric" ? hour : twoDigits(shown[type])),
    ),
  );
  const time = join(".", join(":", ...clock), part("fractionalSecond", digits && fields.fraction.slice(0, digits)));
  const period = part("dayPeriod", isTwelve && options.hour ? (fields.hour < 12 ? "AM" : "PM") : undefined);
  return join(" ", time, period, part("timeZoneName", options.timeZoneName && zoneName(fields.offset, options)));
}

// Spells out `dateStyle` and `timeStyle`.
function withoutStyles({ dateStyle, timeStyle, ...options }, locale) {
  const [year, day, hour, minute, second] = Array(5).fill("numeric");
  const dates = {
    full: { weekday: "long", year, month: "long", day },
    long: { year, month: "long", day },
    medium: { year, month: "short", day },
    short: { year: /^en(-US)?$/.test(locale) ? "2-digit" : year, month: "numeric", day },
  };
  const medium = { hour, minute, second };
  const times = {
    full: { ...medium, timeZoneName: "long" },
    long: { ...medium, timeZoneName: "short" },
    medium,
    short: { hour, minute },
  };
  if (dateStyle && !dates[dateStyle]) throw unsupported(`The dateStyle ${dateStyle}`);
  if (timeStyle && !times[timeStyle]) throw unsupported(`The timeStyle ${timeStyle}`);
  return { ...options, ...dates[dateStyle], ...times[timeStyle] };
}

// `usualParts` are shown if none is asked for.
function resolveDateOptions(locales, asked, usualParts) {
  const locale = chooseLocale(locales);
  const given = withoutStyles(asked ?? {}, locale);
  refuseOthers(given, [...DATE_PARTS, ...TIME_PARTS, ...OTHER_OPTIONS]);
  const { timeZone = ownZone() } = given;
  if (
    given.timeZone &&
    !isUniversal(timeZone) &&
    (timeZone.includes("..") || native.access(`/usr/share/zoneinfo/${timeZone}`, 0) < 0)
  )
    throw new RangeError(`Invalid time zone specified: ${timeZone}`);
  const chooses = [...DATE_PARTS, ...TIME_PARTS].some((type) => given[type]);
  const usual = Object.fromEntries(chooses ? [] : usualParts.map((type) => [type, "numeric"]));
  return {
    locale,
    calendar: "gregory",
    numberingSystem: "latn",
    ...given,
    ...usual,
    timeZone: isUniversal(timeZone) ? "UTC" : timeZone,
  };
}

function partsOfDate(date, options) {
  if (Number.isNaN(date.getTime())) throw new RangeError("Invalid time value");
  const fields = fieldsOf(date, options.timeZone);
  return join(options.month === "long" ? " at " : ", ", dateParts(fields, options), timeParts(fields, options));
}

module.exports = { TIME_PARTS, resolveDateOptions, partsOfDate };
