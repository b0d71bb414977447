// Fetches a commit, or its history, from any server that speaks Git's smart protocol.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { invalidInput } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";
import type { Ended } from "../programs/private-folder.js";
import { notAdvertised } from "./git-errors.js";
import { remoteName, type Git } from "./git-program.js";
import { gitLimits } from "./limits.js";

/** Git's own number for "no limit". Any depth rules out dumb HTTP, which can name other hosts. */
const wholeHistory = 2 ** 31 - 1;
const historyDepths = [16, 256, 4096, wholeHistory];
const allRefs = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];

export async function fetchCommit(git: Git, id: string): Promise<void> {
  git.outputOf(await fetchInto(git, id, 1));
}

/** Whether `ancestor` is in the history of `id`. */
export async function searchHistory(git: Git, id: string, ancestor: string): Promise<boolean> {
  for (const depth of historyDepths) {
    const ended = await fetchInto(git, id, depth, ["--filter=tree:0"]);
    if (ended.status === "SIGXFSZ") {
      const question = `cannot tell whether commit ${id} descends from ${ancestor}`;
      const cause = `its history is past the limit of ${formatSize(gitLimits.pack)}`;
      throw invalidInput(`${git.remote.url}: ${question}, since ${cause}`);
    }
    git.outputOf(ended);
    const history = new Set(linesOf(await git.read(["rev-list", id, "--"])));
    if (history.has(ancestor)) return true;
    // The commits whose parents were left out.
    const edge = linesOf(await readFile(join(git.path, "shallow")).catch(() => Buffer.alloc(0)));
    if (!edge.some((commit) => history.has(commit))) break;
  }
  return false;
}

/** Each call starts from an empty repository, so that the folder never holds two packs. */
async function fetchInto(
  git: Git,
  id: string,
  depth: number,
  flags: string[] = [],
): Promise<Ended> {
  const common = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", ...flags];
  const fetch = (wanted: string[], depth: number): Promise<Ended> =>
    git.ask([...common, `--depth=${depth}`, "--", remoteName, ...wanted]);
  await git.init(id);
  const ended = await fetch([id], depth);
  if (ended.status === 0 || !notAdvertised.test(ended.stderr)) return ended;

  // With the first protocol, which is what a plain sshd leaves, a server gives only what refs name.
  const tags = git.outputOf(await git.ask(["ls-remote", "--tags", "--", remoteName])).toString();
  const tag = new RegExp(String.raw`^([0-9a-f]+)\t(.+)\n${id}\t\2\^\{\}$`, "m").exec(tags)?.[1];
  if (tag) return fetch([tag], depth);
  const whole = await fetch(allRefs, wholeHistory);
  if (whole.status !== "SIGXFSZ") return whole;
  const problem = `the host gives commit ${id} only with the whole history, which is past the limit of ${formatSize(gitLimits.pack)}`;
  throw invalidInput(`${git.remote.url}: ${problem}; tag the commit, or use HTTPS`);
}

function linesOf(output: Buffer): string[] {
  return output.toString().split("\n").filter(Boolean);
}
