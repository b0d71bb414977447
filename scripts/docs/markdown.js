// Turns plain text from the code into Markdown.

/** Escapes what Markdown would read as markup, and shows flags as code. */
export function prose(text = "") {
  return text
    .split(/(`[^`]*`|(?<![\w-])--[a-z][a-z-]*)/)
    .map((part, index) =>
      index % 2 === 0 ? part.replace(/[*<[_$]/g, "\\$&") : code(part.replaceAll("`", "")),
    )
    .join("");
}

export function code(text) {
  return `\`${text}\``;
}

export function table(heads, rows) {
  return [heads, heads.map(() => "-"), ...rows]
    .map((cells) => `| ${cells.map((it) => it.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}
