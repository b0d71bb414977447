// Stores a Fleet's revisions: each is its template with the source pinned, and its overrides.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { onInterruption } from "../../async/interruption.js";
import { digestOfJson } from "../../objects/digest.js";
import { parseDuration } from "../../objects/duration.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { sourceOf } from "../../sources/source-kinds.js";
import { inputObjectsOf, observedSourceOf } from "../../sources/source-version.js";
import type { SourceTitle } from "../../sources/source.js";
import { cachedInputs, type Hub } from "../hub.js";
import { manifestTemplateSchema, type ManifestTemplate } from "../manifest/manifest-schema.js";
import {
  acceptAnnotation,
  followerOf,
  readsOf,
  versionsOf,
  type Following,
} from "../source-context.js";
import { reconcileAtAnnotation, type StatusSummary } from "../status/status.js";
import { summaryOfFailure } from "../status/summaries.js";
import { revisionsIn, type Checkpoint } from "./checkpoint.js";
import { overridesSchema, type Fleet } from "./fleet-schema.js";
import { isStored, storedMetadata } from "./ownership.js";
import { pinnedAs, pinSource, type PinnedTemplate } from "./pinning.js";
import { backUpSource } from "./source-backup.js";
import { goodRevisionsIn } from "./steering/history.js";
import { decodeJson, encodeJson } from "./stored-json.js";

const recordKey = "revision.json.gz";
/** Milliseconds until a Fleet retries an unreadable source or a refused request. */
export const retryAfter = 15_000;

/** Parsing drops unknown fields, so a record can name no cluster, set or namespace of its own. */
const recordSchema = z.object({
  fingerprint: z.string(),
  release: z.string().optional(),
  number: z.int().default(0),
  template: manifestTemplateSchema,
  overrides: overridesSchema,
});

export interface PinnedRevision {
  id: string;
  /** The UID of the Secret that holds the revision. */
  uid: string;
  /** The digest of that Secret's content. */
  digest: string;
  fingerprint: string;
  release?: string;
  /** Higher than that of every revision before it. */
  number: number;
  template: ManifestTemplate;
  overrides?: Fleet["spec"]["overrides"];
}

export interface Revisions {
  newest?: PinnedRevision;
  lastGood?: PinnedRevision;
  /** `newest`, `lastGood`, and the abandoned revisions that clusters still run. */
  all: PinnedRevision[];
  /** Why the source could not be pinned. What was pinned before stays in use. */
  problem?: Omit<StatusSummary, "state">;
  /** The source as it was last pinned. Its commit is later than `newest`'s, if it changed nothing. */
  title?: SourceTitle;
  /** With `valuesFrom`, the version of the inputs that was last pinned, or tried. */
  observedSource?: string;
  /** When to poll the source again. */
  checkAt?: number;
}

/**
 * A revision is an immutable Secret, since a template may hold Secrets inline. It is trusted only
 * with the UID in the Fleet's status or the digest in its checkpoint, so it can be restored but not
 * swapped for another.
 */
export class RevisionStore {
  readonly #hub: Hub;
  #known: Revisions = { all: [] };
  /** The Fleet's generation and the source's version when the source was last pinned. */
  #pinnedFor: string | undefined;
  /** How often a poll has shown a change. */
  #changes = 0;
  readonly #following: Following;
  #pinning: AbortController | undefined;

  constructor(hub: Hub, following: Following) {
    this.#hub = hub;
    this.#following = {
      ...following,
      requeue: () => {
        this.#changes++;
        following.requeue();
      },
    };
  }

  /** The revisions that the status and the checkpoint name, as far as they still exist. */
  async stored(
    fleet: Fleet,
    checkpoint: Checkpoint | undefined,
    signal: AbortSignal,
  ): Promise<Revisions> {
    const { status = {} } = fleet;
    const { revision, lastGoodRevision, rollout } = status;
    const all: PinnedRevision[] = [];
    // A cluster may return on a good revision, which is then repaired there.
    const away = new Set(Object.values(checkpoint?.departed ?? {}));
    const held = revisionsIn({ status, clusters: checkpoint?.clusters ?? {} });
    for (const id of new Set([...held, ...goodRevisionsIn(status).filter((it) => away.has(it))])) {
      const found = await this.#load(fleet, id, signal);
      const trusted =
        found &&
        (found.digest === checkpoint?.digests[id] ||
          (id === revision && found.uid === rollout?.revisionUID) ||
          (id === lastGoodRevision && found.uid === rollout?.lastGoodUID));
      if (!trusted) continue;
      all.push(found);
      for (const { kind, name } of inputObjectsOf(found.template))
        if (kind === "ConfigMap") await backUpSource(this.#hub, fleet, { id, name }, signal);
    }
    this.#known = { ...this.#known, all };
    const [newest, lastGood] = [revision, lastGoodRevision].map((id) =>
      all.find((it) => it.id === id),
    );
    return { newest, lastGood, all };
  }

  /**
   * The stored revisions, and a new one if the template, the overrides or the source have changed,
   * or if the newest no longer `fits` the clusters.
   */
  async current(
    fleet: Fleet,
    checkpoint: Checkpoint | undefined,
    fits: (revision: PinnedRevision) => boolean,
    signal: AbortSignal,
  ): Promise<Revisions> {
    const stored = await this.stored(fleet, checkpoint, signal);
    const { generation, uid, annotations, namespace } = fleet.metadata;
    const { template } = fleet.spec;
    const { source, interval, valuesFrom } = template;
    const asked = [reconcileAtAnnotation, acceptAnnotation].map((it) => annotations?.[it]);
    const reads = versionsOf(this.#hub, readsOf(template), namespace);
    const marks = [uid, generation, asked, reads, this.#changes];
    const versionOf = (spec: ManifestTemplate | undefined): string =>
      observedSourceOf(spec, cachedInputs(this.#hub, spec, namespace));
    const version = versionOf(template);
    const inputsWith = (newest: PinnedRevision | undefined): string =>
      JSON.stringify([marks, version, newest?.uid, versionOf(newest?.template)]);
    const isOutdated = stored.newest && !this.#known.problem && !fits(stored.newest);
    const due = isOutdated || (this.#known.checkAt ?? Infinity) <= Date.now();
    if (!due && inputsWith(stored.newest) === this.#pinnedFor) {
      return (this.#known = { ...this.#known, ...stored });
    }
    const pinning = (this.#pinning = new AbortController());
    const unlink = onInterruption([signal], (error) => pinning.abort(error));
    try {
      const follower = followerOf(this.#hub, fleet, template, this.#following);
      const pin = await pinSource(this.#hub, fleet, pinning.signal, follower);
      const newest = await this.#store(fleet, pin, stored, await sameAs(pin, stored, fits), signal);
      const checkAt = sourceOf(source).polled && Date.now() + parseDuration(interval);
      const all = [...new Set([...stored.all, newest])];
      this.#known = { ...stored, newest, all, checkAt, title: pin.title };
    } catch (error) {
      throwIfAborted(signal);
      if (pinning.signal.aborted) throw new KeelsonError("Conflict", "the Fleet has changed");
      const { reason, message, stalled } = summaryOfFailure({ error, phase: "source" });
      const problem = { reason, message, stalled };
      this.#known = { ...stored, problem, checkAt: Date.now() + retryAfter };
    } finally {
      unlink();
    }
    this.#known.observedSource = valuesFrom && version;
    this.#pinnedFor = inputsWith(this.#known.newest);
    return this.#known;
  }

  /** Ends the wait of `current` for a source, which may hang for minutes. */
  interrupt(): void {
    this.#pinning?.abort();
  }

  async #store(
    fleet: Fleet,
    pin: PinnedTemplate,
    { all }: Revisions,
    same: PinnedRevision | undefined,
    signal: AbortSignal,
  ): Promise<PinnedRevision> {
    const { fingerprint, release, overrides } = pin;
    const earlier = [...all, ...(fleet.status?.history ?? [])];
    const number = Math.max(0, ...earlier.map((it) => it.number)) + 1;
    // With the number in it, a tag that moves back gives a new ID, which no old approval names.
    const id = same?.id ?? digestOfJson([pin.seed, number]).slice(-12);
    const { template, copies } = pinnedAs(fleet, pin, id);
    for (const copy of copies) await this.#ensure(copy, signal);
    if (same) return same;
    const content = { fingerprint, release, number, template, overrides };
    const encoded = encodeJson(content);
    const record = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: storedMetadata(fleet, recordNameOf(fleet, id), id),
      type: "keelson.dev/revision",
      immutable: true,
      data: { [recordKey]: encoded },
    };
    const uid = await this.#ensure(record, signal);
    return { id, uid, digest: digestOfJson(encoded), ...content };
  }

  /** Creates an object, unless an earlier attempt did. Returns its UID. */
  async #ensure(object: KubeObject, signal: AbortSignal): Promise<string> {
    const { client } = this.#hub.cluster;
    const ref = refOf(object);
    const live =
      (await client.find(ref, { ...ref, signal })) ?? (await client.create(object, { signal }));
    const contentOf = ({ immutable, data, binaryData }: KubeObject): unknown[] => [
      immutable,
      data,
      binaryData,
    ];
    if (isStored(live) && isDeepStrictEqual(contentOf(live), contentOf(object))) {
      return live.metadata.uid ?? "";
    }
    const message = `${subjectOf(ref)} is not what this Fleet stored under that name; delete it`;
    throw new KeelsonError("Conflict", message, { object: ref });
  }

  async #load(fleet: Fleet, id: string, signal: AbortSignal): Promise<PinnedRevision | undefined> {
    const place = { namespace: fleet.metadata.namespace, name: recordNameOf(fleet, id) };
    const uid = this.#hub.secrets.get(place)?.metadata.uid;
    const known = this.#known.all.find((it) => it.uid === uid);
    return known ?? readPinnedRevision(this.#hub, fleet, id, signal);
  }
}

/** After a force-push, the host may drop the commit that an equal revision names. */
async function sameAs(
  pin: PinnedTemplate,
  { newest, lastGood }: Revisions,
  fits: (revision: PinnedRevision) => boolean,
): Promise<PinnedRevision | undefined> {
  const same = [newest, lastGood].find((it) => it?.fingerprint === pin.fingerprint && fits(it));
  // Since the newest, each pin has been checked against the one before, which costs no fetch.
  if (same === newest && pin.isRewritten !== undefined) return pin.isRewritten ? undefined : same;
  return same && (await pin.keeps(same.template)) ? same : undefined;
}

/** Reads a revision's Secret, without checking that the Fleet wrote it. */
export async function readPinnedRevision(
  { cluster: { client } }: Hub,
  fleet: Fleet,
  id: string,
  signal: AbortSignal,
): Promise<PinnedRevision | undefined> {
  const place = { namespace: fleet.metadata.namespace, name: recordNameOf(fleet, id) };
  const secret = await client.find("Secret", { ...place, signal });
  if (!secret?.immutable) return undefined;
  const encoded = secret.data?.[recordKey];
  const record = decodeJson(recordSchema, encoded);
  return record && { id, uid: secret.metadata.uid ?? "", digest: digestOfJson(encoded), ...record };
}

export function recordNameOf(fleet: Fleet, id: string): string {
  return `${fleet.metadata.name}.revision-${id}`;
}
