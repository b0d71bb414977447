// A remote Git repository, read by the real git. It keeps nothing between calls.
import { digestOfJson } from "../../objects/digest.js";
import { hasCode, invalidInput, KeelsonError } from "../../objects/errors.js";
import { printable } from "../../objects/printable.js";
import { Turns } from "../programs/turns.js";
import { granted, type SourceContext } from "../source.js";
import { readCredentials } from "./credentials.js";
import { fetchCommit, searchHistory } from "./fetch.js";
import type { Remote } from "./git-errors.js";
import { remoteName, withGit, type Git } from "./git-program.js";
import { fetchBudget, gitLimits } from "./limits.js";
import { readCommit, type Commit } from "./read-commit.js";
import { isCommitId, parseRefs, type Refs } from "./refs.js";
import { checkGitUrl } from "./url.js";

/** Apart, so that a poll never waits for a download. */
const polls = new Turns(32, 4);
const fetches = new Turns(fetchBudget / gitLimits.memory, 1);

/** Errors of its methods name no Secret or namespace, so tenants with the same `key` can share them. */
export class GitRepository {
  /** Equal for equal URLs and credentials. It must not be published: a password can be tried on it. */
  readonly key: string;
  readonly #remote: Remote;
  readonly #tenant: string | undefined;

  private constructor(
    remote: Remote,
    tenant: string | undefined,
    /** The UID of the Secret, or "". */
    readonly salt: string,
  ) {
    this.#remote = remote;
    this.#tenant = tenant;
    this.key = `${remote.url} ${digestOfJson(remote.credentials ?? "user")}`;
  }

  /** Checks the URL and reads the Secret. It does not reach the host. */
  static async open(
    { url, secret }: { url: string; secret?: string },
    context: SourceContext,
  ): Promise<GitRepository> {
    const local = context.local === true && !secret;
    checkGitUrl(url, { local });
    if (local) return new GitRepository({ url }, undefined, "");
    const { credentials, uid } = await readCredentials({ url, secret }, context);
    return new GitRepository({ url, credentials }, granted(context, "cluster").namespace, uid);
  }

  refs(signal: AbortSignal, tenant = this.#tenant): Promise<Refs> {
    const patterns = ["HEAD", "refs/heads/*", "refs/tags/*"];
    return this.#inTurn(polls, { signal, tenant, time: gitLimits.stall }, async (git) => {
      const ended = await git.ask(["ls-remote", "--symref", "--", remoteName, ...patterns]);
      return parseRefs(git.outputOf(ended).toString());
    });
  }

  async commit(id: string, signal: AbortSignal): Promise<Commit> {
    this.#checkId(id);
    return this.#inTurn(fetches, { signal, time: gitLimits.time }, async (git) => {
      await fetchCommit(git, id);
      return readCommit(git, id);
    });
  }

  /** Tells a fast-forward from a force-push. A commit descends from itself. */
  async descendsFrom(id: string, ancestor: string, signal: AbortSignal): Promise<boolean> {
    this.#checkId(id);
    this.#checkId(ancestor);
    if (id === ancestor) return true;
    return this.#inTurn(fetches, { signal, time: gitLimits.time }, (git) =>
      searchHistory(git, id, ancestor),
    );
  }

  /** Besides the URL, ids are all that a tenant gets into git's arguments. */
  #checkId(id: string): void {
    if (isCommitId(id)) return;
    const advice = "give all its digits, in lower case";
    throw invalidInput(`${this.#remote.url}: ${printable(id)} is not a commit's id; ${advice}`);
  }

  async #inTurn<T>(
    turns: Turns,
    { tenant = this.#tenant, ...options }: { signal: AbortSignal; time: number; tenant?: string },
    work: (git: Git) => Promise<T>,
  ): Promise<T> {
    let hadTurn = false;
    try {
      return await turns.take(tenant, options.signal, () => {
        hadTurn = true;
        return withGit(this.#remote, options, work);
      });
    } catch (error) {
      if (hadTurn || !hasCode(error, "Unavailable")) throw error;
      // The refusal of a turn names the tenant.
      const problem = "too many sources wait for slow Git hosts; this one is tried again later";
      throw new KeelsonError("Unavailable", `${this.#remote.url}: ${problem}`);
    }
  }
}
