// The branches and tags of a repository, and the choice of one of them.
import { hasCode, invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import { listOf } from "../../objects/phrases.js";
import { printable } from "../../objects/printable.js";
import { isFullVersion, pickVersion } from "../helm/version-range.js";
import { gitLimits } from "./limits.js";

export interface Refs {
  /** One of `branches`. */
  defaultBranch?: string;
  /** The commit of each, by its short name. */
  branches: Record<string, string>;
  tags: Record<string, string>;
}

/** At most one is set. None means the default branch. */
interface WantedRef {
  branch?: string;
  tag?: string;
  semver?: string;
  /** A branch or a tag, else a range of versions. */
  name?: string;
}

interface PickedRef {
  /** As `refs/heads/main`. */
  ref: string;
  /** As `main`. */
  name: string;
  commit: string;
}

const kinds = {
  branch: { plural: "branches", prefix: "refs/heads/" },
  tag: { plural: "tags", prefix: "refs/tags/" },
} as const;

type Kind = keyof typeof kinds;

const listedRefs = 5;

/** All the digits of a SHA-1 or SHA-256 id, in the lower case that Git prints. */
export function isCommitId(text: string): boolean {
  return /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
}

/** Reads what `git ls-remote --symref` prints. */
export function parseRefs(listing: string): Refs {
  const named = (prefix: string): Record<string, string> => {
    const line = new RegExp(String.raw`^([0-9a-f]+)\t${prefix}([^\0- \x7f^]+)(?:\^\{\})?$`, "gm");
    // An annotated tag's commit is on a later line than the tag itself.
    return Object.fromEntries(
      Array.from(listing.matchAll(line), ([, id = "", name = ""]) => [name, id]),
    );
  };
  const [branches, tags] = [named(kinds.branch.prefix), named(kinds.tag.prefix)];
  const stated = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
  const head = /^([0-9a-f]+)\tHEAD$/m.exec(listing)?.[1];
  // Some servers tell only the commit of HEAD.
  const candidates = stated ? [stated] : ["main", "master", ...Object.keys(branches)];
  const defaultBranch = candidates.find((name) => head && branches[name] === head);
  return { defaultBranch, branches, tags };
}

export function pickRef(refs: Refs, { branch, tag, semver, name }: WantedRef): PickedRef {
  if (Object.keys(refs.branches).length + Object.keys(refs.tags).length === 0) {
    throw notFound("the repository is empty; push a commit to it");
  }
  if (branch !== undefined) return required(refs, "branch", branch);
  if (tag !== undefined) return required(refs, "tag", tag);
  if (semver !== undefined) return highestIn(refs, semver);
  if (name !== undefined) return byName(refs, name);
  if (refs.defaultBranch !== undefined) return required(refs, "branch", refs.defaultBranch);
  throw notFound(`the repository has no default branch; name one: ${existing(refs, "branch")}`);
}

function byName(refs: Refs, name: string): PickedRef {
  for (const kind of ["branch", "tag"] as const) {
    const { prefix } = kinds[kind];
    if (name.startsWith(prefix)) return required(refs, kind, name.slice(prefix.length));
  }
  const shown = printable(name);
  const [branch, tag] = [find(refs, "branch", name), find(refs, "tag", name)];
  if (branch && tag && branch.commit !== tag.commit) {
    const advice = `write refs/heads/${shown} or refs/tags/${shown}`;
    throw invalidInput(`${shown} is both a branch and a tag, with different commits; ${advice}`);
  }
  const found = branch ?? tag;
  if (found) return found;
  if (name.startsWith("refs/"))
    throw invalidInput(`${shown} is no branch or tag; give the id of its commit instead`);
  if (name === "HEAD") return pickRef(refs, {});
  const missing = `the repository has no branch or tag ${shown}`;
  if (/^[0-9a-f]{7,64}$/i.test(name)) {
    throw invalidInput(`${missing}; if it is a commit, give all its digits, in lower case`);
  }
  try {
    return highestIn(refs, name);
  } catch (error) {
    if (!hasCode(error, "InvalidInput")) throw error;
    const known = `${existing(refs, "branch")}; ${existing(refs, "tag")}`;
    throw notFound(`${missing}, which may have been deleted; ${known}`);
  }
}

function highestIn(refs: Refs, range: string): PickedRef {
  const tags = Object.keys(refs.tags).filter(isFullVersion);
  if (tags.length > gitLimits.versions)
    throw invalidInput(`a range is past the limit of ${gitLimits.versions} tags; name one of them`);
  try {
    return required(refs, "tag", pickVersion(tags, range));
  } catch (error) {
    if (!hasCode(error, "NotFound")) throw error;
    const versions = /; (it has .*)/.exec(messageOf(error))?.[1];
    const known = versions ?? "none is a full version, such as v1.2.3";
    throw notFound(`no tag of the repository matches ${printable(range)}; ${known}`);
  }
}

function required(refs: Refs, kind: Kind, name: string): PickedRef {
  const found = find(refs, kind, name);
  if (found) return found;
  const missing = `the repository has no ${kind} ${printable(name)}`;
  throw notFound(`${missing}, which may have been deleted; ${existing(refs, kind)}`);
}

function find(refs: Refs, kind: Kind, name: string): PickedRef | undefined {
  const { plural, prefix } = kinds[kind];
  const commit = Object.hasOwn(refs[plural], name) ? refs[plural][name] : undefined;
  return commit === undefined ? undefined : { ref: prefix + name, name, commit };
}

function existing(refs: Refs, kind: Kind): string {
  const { plural } = kinds[kind];
  const names = Object.keys(refs[plural]);
  if (names.length === 0) return `it has no ${plural}`;
  return `its ${plural} are ${printable(listOf(names, listedRefs))}`;
}

function notFound(message: string): KeelsonError {
  return new KeelsonError("NotFound", message);
}
