// Writes, reads and deletes the Secrets that store revisions. A large revision takes several.
import { hash, randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { gunzipSync, gzip } from "node:zlib";
import { unparsedOf } from "../../apply/input/unparsed.js";
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import { deleteExactly } from "../../apply/requests.js";
import type { Run } from "../../apply/run.js";
import { InputBudget, maxValues } from "../../manifests/limits.js";
import { parseObjects } from "../../manifests/parse.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isWithinLimits, parseJson, stringifyJson, tryParseJson } from "../../objects/json.js";
import { secretKind } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { MiB } from "../../objects/size.js";
import { bytesAt } from "../inventory/inventory-secret.js";
import type { SetIdentity } from "../set-identity.js";
import type { RevisionRecord } from "./history.js";
import type { RevisionContent } from "./revision-content.js";
import { withholding, type Withheld } from "./withheld-values.js";

/** A revision as it is stored, before it is cut into Secrets. */
export interface PackedRevision {
  bytes: Buffer;
  /** Of the values of its Secrets, so that a change of one shows without unpacking. */
  secretsDigest: string;
}

interface UnpackedRevision {
  content: RevisionContent;
  withheld: Withheld[];
}

export const historyLabel = "keelson.dev/history";
const recordAnnotation = "keelson.dev/record";
const revisionType = "keelson.dev/revision";
const revisionFormat = 2;
/** A Secret holds 1 MiB of data. */
const partSize = 1_000_000;
/** The largest input, twice over for a patched chart, and with room for JSON's escapes. */
const largestUnpacked = 256 * MiB;

const packing = new WeakMap<RevisionContent, Promise<Buffer>>();

/** Packs each content once, so a plan can start on it while its dry runs are under way. */
export function packContent(set: SetIdentity, content: RevisionContent): Promise<Buffer> {
  const pack = async (): Promise<Buffer> => {
    await setImmediate();
    const stored = withholding(content, set.namespace);
    const objects = stored.content.objects.map(storedFormOf);
    const json = stringifyJson({
      salt: randomUUID(),
      ...stored,
      content: { ...stored.content, objects },
    });
    // The fastest level, as every run that changes anything waits for this.
    return promisify(gzip)(json, { level: 1 });
  };
  const bytes = packing.get(content) ?? pack();
  packing.set(content, bytes);
  return bytes;
}

/** An unparsed document is stored as its text, unless that may have a comment, which could hold anything. */
function storedFormOf(object: KubeObject): KubeObject | string {
  const unparsed = unparsedOf(object);
  return !unparsed ? object : unparsed.text.includes("#") ? unparsed.parse() : unparsed.text;
}

/** The content holds a salt, so the digest is safe to publish. */
export function saltedDigestOf({ bytes }: PackedRevision): string {
  return hash("sha256", bytes, "base64url");
}

/** Undefined if the revision is damaged. */
export function unpackRevision({ bytes }: PackedRevision): UnpackedRevision | undefined {
  try {
    const json = gunzipSync(bytes, { maxOutputLength: largestUnpacked }).toString();
    if (!isWithinLimits(json, 2 * maxValues)) return undefined;
    const revision = parseJson(json) as UnpackedRevision;
    const context = { source: "the revision", budget: new InputBudget() };
    revision.content.objects = revision.content.objects.flatMap((it: KubeObject | string) =>
      typeof it === "string" ? parseObjects(it, context) : it,
    );
    const isNamed = (it: KubeObject): boolean =>
      typeof fieldAt(it, "metadata", "name") === "string";
    return Array.isArray(revision.withheld) && revision.content.objects.every(isNamed)
      ? revision
      : undefined;
  } catch {
    return undefined;
  }
}

export async function writeRevision(
  { client, owner, writeSignal: signal, map }: Run,
  set: SetIdentity,
  record: RevisionRecord,
  { bytes, secretsDigest }: PackedRevision,
): Promise<void> {
  const parts = Math.ceil(bytes.length / partSize);
  const header = JSON.stringify({ format: revisionFormat, parts, secretsDigest });
  await map(indexesTo(parts), (part) => {
    const content = bytes.subarray(part * partSize, (part + 1) * partSize).toString("base64");
    const secret = {
      ...secretKind,
      metadata: {
        name: nameOf(set, record, part),
        namespace: set.namespace,
        labels: { [historyLabel]: set.name },
        ...(part === 0 && { annotations: { [recordAnnotation]: JSON.stringify(record) } }),
      },
      type: revisionType,
      data: { content, ...(part === 0 && { header: btoa(header) }) },
    };
    return client.apply(secret, { fieldManager: owner.field, metadataOnly: true, signal });
  });
}

/** Undefined if one of its Secrets is gone or damaged. */
export async function readRevision(
  run: Run,
  set: SetIdentity,
  record: RevisionRecord,
): Promise<PackedRevision | undefined> {
  const read = (part: number): Promise<KubeObject | undefined> =>
    getLive(run, refOfPart(set, record, part));

  const first = await read(0);
  const header = tryParseJson(bytesAt(first, "header").toString());
  const [format = 0, parts = 0] = ["format", "parts"].map((key) => fieldAt<number>(header, key));
  if (format > revisionFormat) {
    const message = `revision ${record.revision} has format ${format}, from a newer Keelson than this one; upgrade Keelson`;
    throw new KeelsonError("Refused", message);
  }
  if (!(parts >= 1 && parts * partSize <= largestUnpacked)) return undefined;
  const all = [first, ...(await run.map(indexesTo(parts).slice(1), read))];
  if (all.includes(undefined)) return undefined;
  return {
    bytes: Buffer.concat(all.map((it) => bytesAt(it, "content"))),
    secretsDigest: fieldAt<string>(header, "secretsDigest") ?? "",
  };
}

/** The metadata of the set's revision Secrets. If RBAC forbids a list, those of `records`. */
export async function listRevisionSecrets(
  run: Run,
  set: SetIdentity,
  records: readonly RevisionRecord[] = [],
): Promise<KubeObject[]> {
  const { client, signal } = run;
  const query = { namespace: set.namespace, labelSelector: `${historyLabel}=${set.name}`, signal };
  const list = await client.list(secretKind, { ...query, metadataOnly: true }).catch(unlessOutage);
  // The label alone could have been copied to anything.
  if (list) return list.items.filter((secret) => revisionNumberOf(secret, set) !== undefined);
  const partsFrom = async (record: RevisionRecord, part: number): Promise<KubeObject[]> => {
    const secret = await getLive(run, refOfPart(set, record, part), true).catch(unlessOutage);
    return secret ? [secret, ...(await partsFrom(record, part + 1))] : [];
  };
  return (await run.map(records, (record) => partsFrom(record, 0))).flat();
}

export function revisionNumberOf({ metadata }: KubeObject, set: SetIdentity): number | undefined {
  const [, name, revision] = /^(.*)\.v(\d+)\.[0-9a-f]{6}(\.\d+)?$/.exec(metadata.name) ?? [];
  return name === set.inventory.name ? Number(revision) : undefined;
}

/** Each revision describes itself, for when the inventory is lost. */
export function recordsIn(secrets: readonly KubeObject[]): RevisionRecord[] {
  return secrets
    .map(({ metadata }) => tryParseJson(metadata.annotations?.[recordAnnotation] ?? ""))
    .filter(
      (it): it is RevisionRecord =>
        typeof fieldAt(it, "revision") === "number" && typeof fieldAt(it, "time") === "string",
    )
    .sort((a, b) => a.revision - b.revision || a.time.localeCompare(b.time));
}

export function isOfRevision(
  secret: KubeObject,
  set: SetIdentity,
  record: RevisionRecord,
): boolean {
  return `${secret.metadata.name}.`.startsWith(`${nameOf(set, record, 0)}.`);
}

export async function deleteRevisionSecrets(
  run: Run,
  secrets: readonly KubeObject[],
): Promise<void> {
  await run.map(secrets, (secret) => deleteExactly(run, secret));
}

function refOfPart(set: SetIdentity, record: RevisionRecord, part: number): ObjectRef {
  return { ...set.inventory, name: nameOf(set, record, part) };
}

function nameOf(set: SetIdentity, { revision, id }: RevisionRecord, part: number): string {
  return `${set.inventory.name}.v${revision}.${id}${part > 0 ? `.${part + 1}` : ""}`;
}

function indexesTo(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}
