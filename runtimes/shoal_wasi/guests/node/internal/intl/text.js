// The parts of Intl that are about words, for English, and splitting text into characters, words and sentences.
const { chooseLocale } = require("internal/intl/locales");

const ATTACHED = String.raw`[\p{Grapheme_Extend}\p{Mc}\p{Emoji_Modifier}\u200d]`;
const PICTURE = String.raw`\p{Extended_Pictographic}`;
const HANGUL = String.raw`[\u1100-\u115f]*[\uac00-\ud7a3\u1100-\u11a7][\u1160-\u11ff]*`;
const BASE = String.raw`\p{RI}{2}|${PICTURE}(?:${ATTACHED}*\u200d${PICTURE})*|${HANGUL}|[^]`;
const GRAPHEME = String.raw`\r\n|\p{Cc}|(?:${BASE})${ATTACHED}*`;
const WORD = String.raw`(?:[\p{L}\p{N}\p{M}_]|(?<=\p{L})['’.:](?=\p{L})|(?<=\p{N})[.,](?=\p{N}))+`;
const SEGMENTS = {
  grapheme: GRAPHEME,
  word: `${WORD}| +|${GRAPHEME}`,
  sentence: String.raw`[^]+?(?:[!?]+["')\]]*\s*|\.+["')\]]*\s+(?![\s\p{Ll}])|(?<=\n)|$)|[^]`,
};
const IDIOMS = {
  day: ["yesterday", "today", "tomorrow"],
  second: [null, "now"],
  minute: [null, "this minute"],
  hour: [null, "this hour"],
};

class Segmenter {
  #granularity;
  #pattern;

  constructor(locales, { granularity = "grapheme" } = {}) {
    if (!SEGMENTS[granularity])
      throw new RangeError(`Value ${granularity} out of range for Intl.Segmenter options property granularity`);
    this.#granularity = granularity;
  }

  segment(text) {
    const [input, isOfWords] = [String(text), this.#granularity === "word"];
    const pattern = (this.#pattern ??= new RegExp(SEGMENTS[this.#granularity], "gu"));
    function* all() {
      for (const { 0: segment, index } of input.matchAll(pattern))
        yield { segment, index, input, ...(isOfWords && { isWordLike: /^[\p{L}\p{N}]/u.test(segment) }) };
    }
    return {
      [Symbol.iterator]: all,
      containing: (at = 0) => all().find(({ segment, index }) => at >= index && at < index + segment.length),
    };
  }

  resolvedOptions() {
    return { locale: "en-US", granularity: this.#granularity };
  }
}

class ListFormat {
  constructor(locales, { type = "conjunction", style = "long" } = {}) {
    const comma = chooseLocale(locales) === "en-GB" ? "" : ",";
    const word =
      type === "disjunction" ? "or" : type === "unit" || style === "narrow" ? "" : style === "short" ? "&" : "and";
    this.format = (list) => {
      const items = [...list];
      if (!word || items.length < 2) return items.join(type === "unit" && style === "narrow" ? " " : ", ");
      return `${items.slice(0, -1).join(", ")}${items.length > 2 ? comma : ""} ${word} ${items.at(-1)}`;
    };
  }
}

class PluralRules {
  constructor(locales, { type = "cardinal" } = {}) {
    chooseLocale(locales);
    const ordinal = (number) =>
      (Math.floor((number % 100) / 10) !== 1 && ["", "one", "two", "few"][number % 10]) || "other";
    this.select = (number) =>
      type === "ordinal" ? ordinal(Math.abs(number)) : Math.abs(number) === 1 ? "one" : "other";
  }
}

class RelativeTimeFormat {
  constructor(locales, { numeric = "always" } = {}) {
    chooseLocale(locales);
    this.format = (count, given) => {
      const unit = given.replace(/s$/, "");
      const idiom =
        numeric === "auto" && (IDIOMS[unit] ?? ["last", "this", "next"].map((word) => `${word} ${unit}`))[count + 1];
      const span = `${Math.abs(count).toLocaleString()} ${unit}${Math.abs(count) === 1 ? "" : "s"}`;
      return idiom || (count < 0 || Object.is(count, -0) ? `${span} ago` : `in ${span}`);
    };
  }
}

module.exports = { Segmenter, ListFormat, PluralRules, RelativeTimeFormat };
