// `util.parseArgs`.
const { coded } = require("internal/errors");

const refusal = (code, message) => coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);

function* tokensOf(words, options) {
  const takesValue = (name) => options[name]?.type === "string";
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    const option = (name, rawName, attached, canTakeNext) => {
      const takesNext = attached === undefined && canTakeNext && takesValue(name) && index + 1 < words.length;
      const token = {
        kind: "option",
        name,
        rawName,
        index,
        value: attached,
        inlineValue: attached === undefined ? undefined : true,
      };
      return takesNext ? { ...token, value: words[++index], inlineValue: false } : token;
    };
    if (word === "--") {
      yield { kind: "option-terminator", index };
      while (++index < words.length) yield { kind: "positional", index, value: words[index] };
    } else if (word.startsWith("--")) {
      const [, name, value] = /^--([^=]*)(?:=(.*))?$/s.exec(word);
      yield option(name, `--${name}`, value, true);
    } else if (/^-./.test(word)) {
      for (let at = 1; at < word.length; at++) {
        const name = Object.keys(options).find((key) => options[key].short === word[at]) ?? word[at];
        yield option(
          name,
          `-${word[at]}`,
          (takesValue(name) && word.slice(at + 1)) || undefined,
          at === word.length - 1,
        );
        if (takesValue(name)) break;
      }
    } else {
      yield { kind: "positional", index, value: word };
    }
  }
}

function checkOption({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- "${rawName}"`;
    throw refusal("UNKNOWN_OPTION", `Unknown option '${rawName}'${allowPositionals ? advice : ""}`);
  }
  const shown = `${option.short ? `-${option.short}, ` : ""}--${name}`;
  if (option.type === "boolean" && value !== undefined)
    throw refusal("INVALID_OPTION_VALUE", `Option '${shown}' does not take an argument`);
  if (option.type === "string" && value === undefined)
    throw refusal("INVALID_OPTION_VALUE", `Option '${shown} <value>' argument missing`);
  if (inlineValue === false && /^-./.test(value))
    throw refusal("INVALID_OPTION_VALUE", `Option '${rawName}' argument is ambiguous.`);
}

function parseArgs({
  args,
  options: given = {},
  strict = true,
  allowPositionals = !strict,
  allowNegative,
  tokens: showsTokens,
} = {}) {
  const options = { __proto__: null, ...given };
  const isEvaluated = process.execArgv.some((word) => /^(-e|-p|--eval|--print)/.test(word));
  const tokens = [...tokensOf(args ?? process.argv.slice(isEvaluated ? 1 : 2), options)];
  const [values, positionals] = [Object.create(null), []];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowPositionals)
        throw refusal(
          "UNEXPECTED_POSITIONAL",
          `Unexpected argument '${token.value}'. This command does not take positional arguments`,
        );
      positionals.push(token.value);
    } else if (token.kind === "option") {
      const isNegated = allowNegative && token.name.startsWith("no-") && !options[token.name];
      if (isNegated) token.name = token.name.slice(3);
      if (strict) checkOption(token, options[token.name], allowPositionals);
      const value = token.value ?? !isNegated;
      values[token.name] = options[token.name]?.multiple ? [...(values[token.name] ?? []), value] : value;
    }
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return { values, positionals, ...(showsTokens && { tokens }) };
}

module.exports = { parseArgs };
