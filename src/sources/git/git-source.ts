// Finds the commit that a Git source names, and loads its folder. Each commit is fetched once.
import { invalidInput, withPlace } from "../../objects/errors.js";
import { printable } from "../../objects/printable.js";
import { isHigher } from "../helm/version-range.js";
import { downloadsOf, type SharedDownloads } from "../shared-downloads.js";
import { describeTitle, type Content, type Pin, type SourceContext } from "../source.js";
import { loadTree } from "../tree/load-tree.js";
import { GitRepository } from "./git-repository.js";
import { commitOf, revisionOf, titleOf, type GitSpec, type NamedCommit } from "./git-spec.js";
import type { Commit } from "./read-commit.js";
import { isCommitId, pickRef, type Refs } from "./refs.js";

export async function pinCommit(spec: GitSpec, context: SourceContext): Promise<Pin> {
  const source = await GitSource.open(spec, context);
  const found = await source.latest();
  const isRewritten = await source.checkHistory(found);
  const { ref, tag } = titleOf(spec, found);
  const pinned = { git: { ...spec, ref: found } };
  return { spec: pinned, version: revisionOf(found), isRewritten, title: { ref, tag } };
}

/** A host may drop a commit that is no longer in the history. Both specs are pinned. */
export async function keepsCommit(
  earlier: GitSpec,
  now: GitSpec,
  context: SourceContext,
): Promise<boolean> {
  const source = await GitSource.open(now, context);
  return source.descendsFrom(now.ref?.commit ?? "", earlier.ref?.commit ?? "");
}

export async function loadCommit(
  spec: GitSpec,
  context: SourceContext,
  knownRevision?: string,
): Promise<Content> {
  const source = await GitSource.open(spec, context);
  if (knownRevision) return source.load(commitOf(knownRevision, spec));
  const found = await source.latest();
  if (!spec.allowForcePush) await source.checkHistory(found);
  return source.load(found);
}

class GitSource {
  readonly #downloads: SharedDownloads;

  private constructor(
    private readonly spec: GitSpec,
    private readonly repository: GitRepository,
    private readonly context: SourceContext,
  ) {
    this.#downloads = downloadsOf(context);
  }

  static async open(spec: GitSpec, context: SourceContext): Promise<GitSource> {
    return new GitSource(spec, await GitRepository.open(spec, context), context);
  }

  async latest(): Promise<NamedCommit> {
    const { spec, repository } = this;
    const { follower, signal } = this.context;
    const { commit, branch, tag, name = "" } = spec.ref ?? {};
    if (commit) return { commit, ...(branch && { branch }), ...(tag && { tag }) };
    if (isCommitId(name)) return { commit: name };
    const pick = (refs: Refs): NamedCommit => {
      try {
        const { ref, name, commit } = pickRef(refs, spec.ref ?? {});
        return ref.startsWith("refs/tags/") ? { commit, tag: name } : { commit, branch: name };
      } catch (error) {
        throw withPlace(error, spec.url);
      }
    };
    if (!follower) return pick(await this.#refs());
    const [read, wanted] = [repository.refs.bind(repository), JSON.stringify(spec.ref ?? {})];
    return follower.poll({ key: repository.key, read, wanted, pick }, signal);
  }

  /**
   * Whether the ref has left the history that its follower last took, as by a force-push. That can
   * undo other people's commits, and so prune their objects: it is refused, unless someone meant it.
   * Undefined if there is nothing to compare with.
   */
  async checkHistory(found: NamedCommit): Promise<boolean | undefined> {
    const { spec, context } = this;
    const { follower } = context;
    if (!follower || spec.ref?.commit) return undefined;
    const { url, ref, tag, commit: last } = (await follower.previous()) ?? {};
    const isSameRef = url === spec.url && ref === titleOf(spec, found).ref;
    if (!last || !isSameRef) return undefined;
    // A higher version may come from another branch.
    if (tag && found.tag && isHigher(found.tag, tag)) return false;
    const forcePush = `${last}..${found.commit}`;
    if (follower.accepted === forcePush) return true;
    if (await this.descendsFrom(found.commit, last)) return false;
    if (spec.allowForcePush) return true;
    const what = found.tag ? `the tag ${found.tag}` : `the branch ${found.branch}`;
    const or = ref?.startsWith("refs/") ? "" : `, or ${ref} has gone back to it`;
    const cause = `${what} was force-pushed${or}`;
    throw invalidInput(
      `${printable(cause)}: ${found.commit.slice(0, 7)} does not descend from ${last.slice(0, 7)}, so nothing is changed. Put the history back, or set allowForcePush, or accept this commit:\n  ${follower.howToAccept(forcePush)}`,
    );
  }

  async load(found: NamedCommit): Promise<Content> {
    const { spec, repository, context } = this;
    const title = titleOf(spec, found);
    const content = await loadTree(
      {
        key: repository.key,
        version: found.commit,
        subject: printable(describeTitle(title)),
        tree: async (signal) => (await this.#commit(found.commit, signal)).tree,
      },
      spec,
      context,
    );
    const { chart, digest, ...rest } = content;
    return {
      ...rest,
      chart,
      revision: revisionOf(found),
      title: { ...title, ...(chart && { name: chart.name, version: chart.version }) },
      files: { digest, salt: repository.salt },
    };
  }

  /** The sources of one run see the same branches and tags. */
  #refs(): Promise<Refs> {
    const { repository, context } = this;
    const read = (signal: AbortSignal): Promise<Refs> => repository.refs(signal);
    if (!context.artifacts) return read(context.signal);
    return this.#downloads.once(`${repository.key} refs`, context.signal, read, () => []);
  }

  #commit(id: string, signal: AbortSignal): Promise<Commit> {
    const { repository } = this;
    const fetch = (signal: AbortSignal): Promise<Commit> => repository.commit(id, signal);
    return this.#downloads.once(
      `${repository.key} commit ${id}`,
      signal,
      fetch,
      (it) => it.tree.parts,
    );
  }

  async descendsFrom(id: string, ancestor: string): Promise<boolean> {
    const { repository } = this;
    const check = async (signal: AbortSignal): Promise<boolean> =>
      (await this.#commit(id, signal)).parents.includes(ancestor) ||
      repository.descendsFrom(id, ancestor, signal);
    const key = `${repository.key} descent ${id} ${ancestor}`;
    return id === ancestor || this.#downloads.once(key, this.context.signal, check, () => []);
  }
}
