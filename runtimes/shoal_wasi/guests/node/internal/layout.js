// Arranges the entries of an inspected value: on one line, in columns, or one to a line.
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6]|\p{Emoji_Presentation}/gu;
const GAP = ", ".length;

const withoutColour = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "");

function displayWidth(text) {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [
    ...withoutColour(text)
      .replace(/\p{Mn}/gu, "")
      .replace(WIDE, ".."),
  ].length;
}

// Puts the short entries of a long list into rows, aiming at a block that looks roughly square.
function intoColumns(state, entries, list) {
  const hasMore = entries.length > (state.maxArrayLength ?? Infinity);
  const cells = hasMore ? entries.slice(0, -1) : entries;
  const widths = cells.map(displayWidth);
  const total = widths.reduce((sum, width) => sum + width + GAP, 0);
  const widest = widths.reduce((most, width) => Math.max(most, width)) + GAP;
  if (widest * 3 + state.indent >= state.breakLength || (total / widest <= 5 && widest > 6 + GAP)) return entries;

  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const squarest = Math.round(Math.sqrt(2.5 * typical * cells.length) / typical);
  const count = Math.min(squarest, Math.floor((state.breakLength - state.indent) / widest), state.compact * 4, 15);
  if (count <= 1) return entries;

  const columnWidths = Array(count).fill(0);
  widths.forEach((width, index) => (columnWidths[index % count] = Math.max(columnWidths[index % count], width)));
  const alignsRight = entries.every((_, index) => typeof list[index] === "number" || typeof list[index] === "bigint");
  const rows = [];
  for (let start = 0; start < cells.length; start += count) {
    const row = cells.slice(start, start + count).map((cell, column, all) => {
      const padding = " ".repeat(columnWidths[column] - widths[start + column]);
      if (column === all.length - 1) return alignsRight ? padding + cell : cell;
      return alignsRight ? `${padding}${cell}, ` : `${cell}, ${padding}`;
    });
    rows.push(row.join(""));
  }
  return hasMore ? [...rows, entries.at(-1)] : rows;
}

function arrange(state, entries, { label, open, close, list, levelsBelow }) {
  const compact = state.compact === true ? Infinity : state.compact;
  const rows = list && compact >= 1 && entries.length > 6 ? intoColumns(state, entries, list) : entries;
  const start = label ? `${label} ${open}` : open;
  if (levelsBelow < compact && rows.length === entries.length) {
    const text = rows.join(", ");
    const length =
      (state.colors ? withoutColour(text) : text).length + GAP + state.indent + open.length + label.length + 10;
    if (length <= state.breakLength && !text.includes("\n") && !label.includes("\n"))
      return `${start} ${text} ${close}`;
  }
  const newline = `\n${" ".repeat(state.indent)}`;
  return `${start}${newline}  ${rows.join(`,${newline}  `)}${newline}${close}`;
}

module.exports = { arrange, displayWidth, withoutColour };
