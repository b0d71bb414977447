// Reads a fetched commit into memory. Nothing is checked out, so no attribute, filter or link acts.
import { invalidInput, KeelsonError } from "../../objects/errors.js";
import { KiB } from "../../objects/size.js";
import { MemoryTree, type TreeEntry } from "../tree/file-tree.js";
import { commitGone } from "./git-errors.js";
import type { Git } from "./git-program.js";
import { gitLimits } from "./limits.js";
import { parseListing, type ListedBlob } from "./tree-listing.js";

export interface Commit {
  tree: MemoryTree;
  parents: string[];
}

interface GitObject {
  type: string;
  content: Buffer;
}

/** Bytes that `cat-file` prints around an object, at most. */
const framing = 100;
const longestLfsPointer = KiB;
const lfsPointer = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:.*\r?\n)*oid sha256:/;

export async function readCommit(git: Git, id: string): Promise<Commit> {
  const { url } = git.remote;
  // In a shallow repository, only the object itself still names the parents.
  const commit = (await readObjects(git, [id], gitLimits.file)).get(id);
  if (!commit) {
    throw new KeelsonError(
      "NotFound",
      `${url}: the commit is not in the repository; ${commitGone}`,
    );
  }
  if (commit.type !== "commit") {
    throw invalidInput(`${url}: ${id} is a ${commit.type}, not a commit; name a commit`);
  }
  const [, lines = ""] = /^tree \w+\n((?:parent \w+\n)*)/.exec(commit.content.toString()) ?? [];
  const parents = lines.match(/[0-9a-f]{40,64}/g) ?? [];

  // With -t, folders count too, so that a tree of empty trees ends at the limit on output.
  const listing = await git.read(["ls-tree", "-r", "-t", "-l", "-z", id]);
  const listed = [...parseListing(listing, `${url}: commit ${id}`)];
  const ids = new Set(listed.flatMap(([, entry]) => ("id" in entry ? [entry.id] : [])));
  const blobs = await readObjects(git, [...ids], gitLimits.content);
  const entries = listed.map(([path, it]): [string, TreeEntry] => [
    path,
    "id" in it ? entryOf(it, blobs.get(it.id)) : it,
  ]);
  return { tree: new MemoryTree(new Map(entries)), parents };
}

function entryOf({ isLink }: ListedBlob, object: GitObject | undefined): TreeEntry {
  if (object?.type !== "blob") return { problem: "is damaged; check the repository with git fsck" };
  const { content } = object;
  if (isLink) return { link: content.toString() };
  if (content.includes("\n>>>>>>> ") && /^<{7} /m.test(content.toString()))
    return { problem: "has the markers of a merge conflict; resolve it", isFile: true };
  if (content.length > longestLfsPointer || !lfsPointer.test(content.toString()))
    return { content };
  return {
    problem: "is kept in Git LFS, which is not fetched; commit the file itself",
    isFile: true,
  };
}

/** Leaves out those that are missing. `size` bounds their contents together. */
async function readObjects(git: Git, ids: string[], size: number): Promise<Map<string, GitObject>> {
  const output = await git.read(["cat-file", "--batch", "--buffer"], {
    input: ids.map((id) => `${id}\n`).join(""),
    output: size + ids.length * framing,
  });
  const objects = new Map<string, GitObject>();
  let at = 0;
  for (const id of ids) {
    const end = output.indexOf("\n", at);
    const [, type = "", length] = output.toString("latin1", at, end).split(" ");
    at = end + 1;
    if (length === undefined) continue;
    // A copy, since a cache that keeps one file must not keep the whole commit with it.
    objects.set(id, { type, content: Buffer.from(output.subarray(at, at + Number(length))) });
    at += Number(length) + 1;
  }
  return objects;
}
