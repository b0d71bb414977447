// Splits a half-typed line into words as a shell would, and quotes text to go on from there.
import { homedir } from "node:os";
import { fieldAt } from "../../objects/field-path.js";

type Quote = "" | "'" | '"';

interface Split {
  /** The words before the one at the cursor. */
  before: string[];
  /** The word at the cursor, which may be empty. */
  current: string;
  /** The quote that is open at the cursor. */
  quote: Quote;
}

const pieces = /\\[^]?|\$\w+|\$\{\w+\}|[^]/gu;

/** Runs nothing. Only finished words have `~/` and the variables of `env` filled in. */
export function splitLine(line: string, env: NodeJS.ProcessEnv = {}): Split {
  const before: string[] = [];
  let word: { typed: string; filled: string } | undefined;
  let quote: Quote = "";
  const add = (typed: string, filled = typed): void => {
    word = { typed: (word?.typed ?? "") + typed, filled: (word?.filled ?? "") + filled };
  };
  for (let at = 0; at < line.length;) {
    pieces.lastIndex = at;
    const piece: string = (quote === "'" ? line[at] : pieces.exec(line)?.[0]) ?? "";
    at += piece.length;
    if (piece === quote) quote = "";
    else if (quote === "'") add(piece);
    else if (piece === "\\\n") continue;
    else if (piece.startsWith("\\")) add(quote && /[^$`"\\]/.test(piece) ? piece : piece.slice(1));
    else if (piece.startsWith("$"))
      add(piece, fieldAt<string>(env, piece.replace(/\W/g, "")) || piece);
    else if (quote) add(piece);
    else if (piece === "'" || piece === '"') {
      quote = piece;
      add("");
    } else if (piece === "~" && !word && line[at] === "/") add(piece, homedir());
    else if (!/[ \t\n]/.test(piece)) add(piece);
    else if (word) {
      before.push(word.filled);
      word = undefined;
    }
  }
  return { before, current: word?.typed ?? "", quote };
}

/** As bash must have it after `quote`. Undefined if it cannot stand inside that quote. */
export function quotedForBash(text: string, quote: Quote): string | undefined {
  if (quote === "'") return text.includes("'") ? undefined : text;
  if (quote === '"') return text.includes("!") ? undefined : text.replace(/[$`"\\]/g, "\\$&");
  return text.replace(/[^\w@%+=:,./\P{ASCII}-]/gu, "\\$&");
}
