// Resolves and loads the charts, commits and artifacts of one run, with the user's own logins.
import { resolve } from "node:path";
import { Memo } from "../../async/memo.js";
import { stringifyJson } from "../../objects/json.js";
import { ArtifactStore } from "../../oci/artifact-store.js";
import { revisionOf, type GitSpec, type NamedCommit } from "../../sources/git/git-spec.js";
import type { findWithLocalLogins } from "../../sources/helm/local-access.js";
import type { OciSpec } from "../../sources/oci/oci-spec.js";
import type { Content, SourceContext } from "../../sources/source.js";
import type { ProjectSource } from "../file/project-schema.js";
import { pathFrom } from "./local-source.js";
import { requestOf, type Resolved } from "./pins.js";

type Spec<Kind extends keyof ProjectSource> = NonNullable<ProjectSource[Kind]>;

export class RemoteSources {
  readonly #context: SourceContext;
  readonly #resolved = new Memo<Promise<Resolved>>();

  /** `root` is the folder of the project file. */
  constructor(
    private readonly root: string,
    context: SourceContext,
  ) {
    this.#context = { ...context, artifacts: new ArtifactStore() };
  }

  /** Every set and cluster that asks for the same gets the same answer. */
  resolve(source: ProjectSource): Promise<Resolved> {
    const { chart, git, oci } = source;
    const key = [requestOf("", source), chart?.repo, this.#registry(chart ?? oci ?? {})];
    return this.#resolved.once(stringifyJson(key), async () => {
      if (chart) {
        const { version, digest, manifestDigest } = await this.#chart(chart);
        return { version, digest, ...(manifestDigest && { manifestDigest }) };
      }
      if (git) {
        const { pinCommit } = await import("../../sources/git/git-source.js");
        const { spec } = await pinCommit(this.#git(git), this.#context);
        const { commit, ...name } = (spec.git as GitSpec).ref as NamedCommit;
        return { ...name, commit };
      }
      const { pinArtifact } = await import("../../sources/oci/oci-source.js");
      return { digest: (await pinArtifact(this.#oci(oci as Spec<"oci">), this.#context)).digest };
    });
  }

  /** Only a source that names its commit or digest comes without a pin. */
  async load({ chart, git, oci }: ProjectSource, pin?: Resolved): Promise<Content> {
    if (chart) {
      const { version, digest, manifestDigest } = pin ?? {};
      const found = await this.#chart(chart, { version, digest, manifestDigest });
      const isHighest = chart.version === undefined;
      return { objects: [], chart: { ...found, values: {}, ...(isHighest && { isHighest }) } };
    }
    if (git) {
      const revision = pin && revisionOf(pin as NamedCommit);
      const { loadCommit } = await import("../../sources/git/git-source.js");
      return loadCommit(this.#git(git), this.#context, revision);
    }
    const { loadArtifact } = await import("../../sources/oci/oci-source.js");
    return loadArtifact(this.#oci(oci as Spec<"oci">), this.#context, pin?.digest);
  }

  async #chart(chart: Spec<"chart">, pin?: Resolved): ReturnType<typeof findWithLocalLogins> {
    const { findWithLocalLogins } = await import("../../sources/helm/local-access.js");
    const options = { ...chart, ...this.#registry(chart) };
    return findWithLocalLogins(chart.name, options, this.#context, pin);
  }

  /** As to git, a URL with no colon before its first slash is a folder. */
  #git(git: Spec<"git">): GitSpec {
    return /^[^/]*:/.test(git.url) ? git : { ...git, url: resolve(this.root, git.url) };
  }

  #oci(oci: Spec<"oci">): OciSpec {
    return { ...oci, ...this.#registry(oci) };
  }

  #registry({ plainHTTP, signedBy }: Pick<Spec<"oci">, "plainHTTP" | "signedBy">): {
    plainHTTP: boolean;
    signedBy: string[] | undefined;
  } {
    // A key that stands in place of its path is left for the reader of keys to refuse.
    const pathOf = (it: string): string =>
      it.includes("-----BEGIN ") ? it : pathFrom(this.root, it);
    const keys = signedBy === undefined ? undefined : [signedBy].flat().map(pathOf);
    return { plainHTTP: plainHTTP === true, signedBy: keys };
  }
}
