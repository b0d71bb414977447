import { isDeepStrictEqual } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { parseDuration } from "../../objects/duration.js";
import { KeelsonError, throwIfAborted } from "../../objects/errors.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { parseJson, stringifyJson } from "../../objects/json.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { Hub } from "../hub.js";
import {
  manifestTemplateSchema,
  type ManifestTemplate,
  type Source,
} from "../manifest/manifest-schema.js";
import { reconcileAtAnnotation } from "../reconciler/status.js";
import { verdictOfError } from "../reconciler/verdicts.js";
import type { Fleet } from "./fleet-schema.js";
import { belongsTo, ownedMetadata } from "./members.js";
import { pinnedAs, pinSource, sourceObjectOf } from "./pinning.js";

const recordKey = "revision.json.gz";
const largestRecord = 8 * 2 ** 20;
const retryAfter = 15_000;

/** Parsing drops unknown fields, so a record can name no cluster, set or namespace of its own. */
const recordSchema = z.object({ fingerprint: z.string(), template: manifestTemplateSchema });

export interface Revision {
  id: string;
  /** Of the Secret that holds it. */
  uid: string;
  fingerprint: string;
  template: ManifestTemplate;
}

export interface Revisions {
  newest?: Revision;
  lastGood?: Revision;
  /** Why the source could not be pinned. What was pinned before stays in use. */
  problem?: { reason: string; message: string };
  /** When to look at the source again, if no watch will tell. */
  checkAt?: number;
}

/**
 * One Fleet's revisions. Each is an immutable Secret, since a template may hold Secrets inline. It
 * counts only under the UID that the Fleet's status gives, so it cannot be swapped for another.
 */
export class RevisionStore {
  readonly #hub: Hub;
  #known: Revisions = {};
  /** What the source looked like from outside when it was last pinned. */
  #pinnedFor: string | undefined;

  constructor(hub: Hub) {
    this.#hub = hub;
  }

  /** The revisions that the status names, as far as they still exist. */
  async stored(fleet: Fleet, signal: AbortSignal): Promise<Revisions> {
    const { revision, lastGoodRevision, rollout } = fleet.status ?? {};
    return {
      newest: await this.#load(fleet, { id: revision, uid: rollout?.revisionUID }, signal),
      lastGood: await this.#load(
        fleet,
        { id: lastGoodRevision, uid: rollout?.lastGoodUID },
        signal,
      ),
    };
  }

  /** The same, with a new revision if the template or its source has changed. */
  async current(fleet: Fleet, signal: AbortSignal): Promise<Revisions> {
    const stored = await this.stored(fleet, signal);
    const { generation, uid, annotations } = fleet.metadata;
    const { source, interval } = fleet.spec.template;
    const marks = [uid, generation, annotations?.[reconcileAtAnnotation]];
    const outline = (newest: Revision | undefined, version: string | undefined): string =>
      JSON.stringify([
        marks,
        version,
        newest?.uid,
        this.#versionOf(fleet, newest?.template.source),
      ]);
    const version = this.#versionOf(fleet, source);
    const due = (this.#known.checkAt ?? Infinity) <= Date.now();
    if (!due && outline(stored.newest, version) === this.#pinnedFor) {
      return (this.#known = { ...this.#known, ...stored });
    }
    try {
      const newest = await this.#pin(fleet, stored, signal);
      const checkAt = source.oci && Date.now() + parseDuration(interval);
      this.#known = { ...stored, newest, checkAt };
    } catch (error) {
      throwIfAborted(signal);
      const { reason, message } = verdictOfError(error, "source");
      this.#known = { ...stored, problem: { reason, message }, checkAt: Date.now() + retryAfter };
    }
    this.#pinnedFor = outline(this.#known.newest, version);
    return this.#known;
  }

  #versionOf({ metadata: { namespace } }: Fleet, source: Source = {}): string | undefined {
    const named = sourceObjectOf(source);
    const cache = named?.kind === "Secret" ? this.#hub.secrets : this.#hub.configMaps;
    return named && cache.get({ namespace, name: named.name })?.metadata.resourceVersion;
  }

  async #pin(fleet: Fleet, stored: Revisions, signal: AbortSignal): Promise<Revision> {
    const pin = await pinSource(this.#hub, fleet, signal);
    const { fingerprint } = pin;
    const same = [stored.newest, stored.lastGood].find((it) => it?.fingerprint === fingerprint);
    const id = same?.id ?? pin.id;
    const { template, copy } = pinnedAs(fleet, pin, id);
    if (copy) await this.#ensure(fleet, copy, signal);
    if (same) return same;
    const record = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: ownedMetadata(fleet, recordNameOf(fleet, id), id),
      type: "keelson.dev/revision",
      immutable: true,
      data: { [recordKey]: gzipSync(stringifyJson({ fingerprint, template })).toString("base64") },
    };
    return { id, uid: await this.#ensure(fleet, record, signal), fingerprint, template };
  }

  /** Creates an object, unless an earlier attempt did. Returns its UID. */
  async #ensure(fleet: Fleet, object: KubeObject, signal: AbortSignal): Promise<string> {
    const { client } = this.#hub.cluster;
    const ref = refOf(object);
    const live =
      (await client.find(ref, { ...ref, signal })) ?? (await client.create(object, { signal }));
    const contentOf = ({ immutable, data, binaryData }: KubeObject): unknown[] => [
      immutable,
      data,
      binaryData,
    ];
    if (belongsTo(fleet, live) && isDeepStrictEqual(contentOf(live), contentOf(object))) {
      return live.metadata.uid ?? "";
    }
    const message = `${subjectOf(ref)} is not what this Fleet stored under that name; delete it`;
    throw new KeelsonError("Conflict", message, { object: ref });
  }

  async #load(
    fleet: Fleet,
    { id, uid }: Partial<Revision>,
    signal: AbortSignal,
  ): Promise<Revision | undefined> {
    if (!id || !uid) return undefined;
    const place = { namespace: fleet.metadata.namespace, name: recordNameOf(fleet, id) };
    const known = [this.#known.newest, this.#known.lastGood].find((it) => it?.uid === uid);
    if (known && this.#hub.secrets.get(place)?.metadata.uid === uid) return known;
    const secret = await this.#hub.cluster.client.find("Secret", { ...place, signal });
    if (secret?.metadata.uid !== uid || !secret.immutable) return undefined;
    const record = decodeRecord(secret.data?.[recordKey] ?? "");
    return record && { id, uid, ...record };
  }
}

function recordNameOf(fleet: Fleet, id: string): string {
  return `${fleet.metadata.name}.revision-${id}`;
}

/** An unreadable record counts as missing. A parser's message would quote it. */
function decodeRecord(encoded: string): z.output<typeof recordSchema> | undefined {
  try {
    const text = gunzipSync(Buffer.from(encoded, "base64"), { maxOutputLength: largestRecord });
    return recordSchema.parse(parseJson(text.toString()));
  } catch {
    return undefined;
  }
}
