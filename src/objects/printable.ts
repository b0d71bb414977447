// Makes text from a server or a program safe for a terminal and a log: one line, of bounded length.
const longestText = 4000;

export function printable(text: string): string {
  const start = text.length > longestText ? `${text.slice(0, longestText)}…` : text;
  return start.replace(/[\p{Cc}\s]+/gu, " ").trim();
}
