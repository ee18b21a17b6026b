// The engine has no locale data, so any locale or option that is not known here is refused.
const ENGLISH = ["en", "en-US", "en-GB", "en-CA"];

function unsupported(what) {
  return new RangeError(`${what} is not supported: this sandbox's JavaScript has only a small part of Intl`);
}

function chooseLocale(locales, known = ENGLISH) {
  const locale = String([locales].flat()[0] ?? "default").replace(/-[a-z]{2}$/, (region) => region.toUpperCase());
  if (locale === "default") return "en-US";
  if (!known.includes(locale)) throw unsupported(`The locale ${locale}`);
  return locale;
}

function refuseOthers(options, known) {
  const other = Object.keys(options).find((key) => !known.includes(key) && options[key] !== undefined);
  if (other) throw unsupported(`The option ${other}`);
}

const textOf = (parts) => parts.map(({ value }) => value).join("");

module.exports = { ENGLISH, unsupported, chooseLocale, refuseOthers, textOf };
