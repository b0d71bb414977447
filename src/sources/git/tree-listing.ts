// Checks the list of a commit's files against the limits, before any of them is read.
import { invalidInput } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";
import { parentOf, shownPath } from "../tree/file-tree.js";
import { gitLimits } from "./limits.js";

export interface ListedBlob {
  id: string;
  size: number;
  isLink: boolean;
}

type ListedEntry = ListedBlob | { problem: string; isFile?: true };

const linkMode = "120000";

/** Takes what `git ls-tree -r -t -l -z` prints. Gives all but the folders, by their paths. */
export function parseListing(listing: Buffer, subject: string): Map<string, ListedEntry> {
  const refuse = (problem: string): Error => invalidInput(`${subject} ${problem}`);
  const smaller = "keep the manifests in a smaller repository";
  // As Latin-1, names that are not UTF-8 stay distinct.
  const lines = listing.toString("latin1").split("\0", gitLimits.entries + 2);
  if (lines.length > gitLimits.entries + 1) {
    throw refuse(`has more than the limit of ${gitLimits.entries} files and folders; ${smaller}`);
  }
  const types = new Map([["", "tree"]]);
  const entries = new Map<string, ListedEntry>();
  let content = 0;
  for (const line of lines.slice(0, -1)) {
    const tab = line.indexOf("\t");
    const [mode, type = "", id = "", size] = line.slice(0, tab).split(/ +/);
    const bytes = line.slice(tab + 1);
    const path = Buffer.from(bytes, "latin1").toString();
    const problem = problemOfPath(bytes, types);
    if (problem) throw refuse(`has the path ${shownPath(path)}, which ${problem}; remove it`);
    types.set(bytes, type);
    if (type === "tree") continue;
    const entry = entries.has(path)
      ? { problem: "has a name that is not UTF-8; rename it" }
      : entryOf(type, { id, size: Number(size), isLink: mode === linkMode });
    if ("size" in entry) content += entry.size;
    entries.set(path, entry);
  }
  if (content > gitLimits.content) {
    throw refuse(
      `has more than the limit of ${formatSize(gitLimits.content)} in files; ${smaller}`,
    );
  }
  return entries;
}

/** Git's own commands write no such path, but a tree can be made by hand. */
function problemOfPath(path: string, earlier: ReadonlyMap<string, string>): string | undefined {
  const { path: longest, depth } = gitLimits;
  if (path.length > longest) return `is longer than the limit of ${formatSize(longest)}`;
  const parts = path.split("/");
  if (parts.length > depth) return `is nested deeper than the limit of ${depth} levels`;
  if (parts.some((part) => /^\.{0,2}$/.test(part))) return 'has a part that is empty, "." or ".."';
  if (earlier.has(path)) return "is there twice";
  return earlier.get(parentOf(path)) === "tree" ? undefined : "is not in a folder";
}

function entryOf(type: string, blob: ListedBlob): ListedEntry {
  if (type === "commit") {
    return { problem: "is a submodule, which is not fetched; commit its files instead" };
  }
  if (Number.isNaN(blob.size)) return { problem: "is damaged; check the repository with git fsck" };
  const limit = blob.isLink ? gitLimits.path : gitLimits.file;
  return blob.size > limit
    ? { problem: `is larger than the limit of ${formatSize(limit)}`, isFile: true }
    : blob;
}
