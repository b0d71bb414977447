// Edits a private copy of an input object into what is sent, or throws `InvalidInput`.
import { invalidInput } from "../../objects/errors.js";
import { describePath, fieldAt } from "../../objects/field-path.js";
import {
  isClusterRole,
  isCrd,
  isJob,
  isSecret,
  isWebhookConfiguration,
  lastAppliedAnnotation,
} from "../../objects/kinds.js";
import { isFields, type Fields, type KubeObject } from "../../objects/kube-object.js";
import { encryptedMessage, findCiphertext } from "../../objects/sops.js";

/** Marks an object that is shown with a mask in place of a value. */
export const maskedAnnotation = "keelson.dev/masked";

export const serverMetadata = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "selfLink",
];

export const serverAnnotations = [
  "deployment.kubernetes.io/revision",
  "deprecated.daemonset.template.generation",
];

export function normalize(object: KubeObject): KubeObject {
  for (const quirk of quirks) quirk(object);
  return object;
}

const quirks: ((object: KubeObject) => void)[] = [
  requireTextInMetadata,
  dropWhatTheServerSets,
  refuseCiphertext,
  refuseMasked,
  dropGeneratedJobSelector,
  foldStringData,
  dropAggregatedRules,
  dropPlaceholderBundles,
  dropNullRollingUpdate,
];

/** The server would report a non-string without its file; kubectl drops the whole map. */
function requireTextInMetadata(object: KubeObject): void {
  requireTextMap(object.metadata as unknown as Fields, "labels", "metadata.");
  requireTextMap(object.metadata as unknown as Fields, "annotations", "metadata.");
}

/** So that exported objects apply. */
function dropWhatTheServerSets(object: KubeObject): void {
  delete object.status;
  drop(object.metadata, serverMetadata);
  drop(object.metadata.annotations, [lastAppliedAnnotation, ...serverAnnotations]);
}

/** The server would store ciphertext like any other value, over the live one. */
function refuseCiphertext(object: KubeObject): void {
  const path = findCiphertext(object);
  if (path) throw invalidInput(encryptedMessage(describePath(path, object)));
}

function refuseMasked({ metadata }: KubeObject): void {
  if (metadata.annotations?.[maskedAnnotation] === undefined) return;
  throw invalidInput(
    `its secret values are masked, as ${maskedAnnotation} says, and would replace the live ones; get it with --show-secrets`,
  );
}

/** An exported Job selects its Pods by its old UID, which a new Job may not do. */
function dropGeneratedJobSelector(object: KubeObject): void {
  if (!isJob(object) || fieldAt(object, "spec", "manualSelector")) return;
  const uidLabels = ["controller-uid", "batch.kubernetes.io/controller-uid"];
  if (!uidLabels.some((key) => fieldAt(object, "spec", "selector", "matchLabels", key))) return;
  drop(object.spec, ["selector"]);
  drop(object.metadata.labels, uidLabels);
  drop(fieldAt(object, "spec", "template", "metadata", "labels"), uidLabels);
}

/** A key removed from `stringData` would stay in the Secret. The server's errors would quote values. */
function foldStringData(object: KubeObject): void {
  if (!isSecret(object)) return;
  // A value becomes part of its key when the space after the colon is missing.
  const keys = [object.data, object.stringData].filter(isFields).flatMap(Object.keys);
  if (keys.some((key) => !/^[-.\w]+$/.test(key)))
    throw invalidInput(
      "a key has more than letters, digits, '-', '_' and '.'; is a space missing after a colon?",
    );
  const data = requireTextMap(object, "data");
  for (const [key, value] of data) {
    const bare = value.replace(/[\r\n]/g, "");
    if (bare.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(bare)) {
      throw invalidInput(`data.${key} is not base64; put plain text under stringData`);
    }
  }
  for (const [key, value] of requireTextMap(object, "stringData")) {
    data.push([key, Buffer.from(value).toString("base64")]);
  }
  delete object.stringData;
  if (data.length > 0) object.data = Object.fromEntries(data);
}

/** A controller fills these rules; declaring them, even empty, would wipe them on each apply. */
function dropAggregatedRules(object: KubeObject): void {
  if (isClusterRole(object) && object.aggregationRule) delete object.rules;
}

/** Generators write a newline where an injector is to put the CA; applying it would undo that. */
function dropPlaceholderBundles(object: KubeObject): void {
  const holders = isCrd(object)
    ? [fieldAt(object, "spec", "conversion", "webhook", "clientConfig")]
    : isWebhookConfiguration(object) && Array.isArray(object.webhooks)
      ? object.webhooks.map((webhook) => fieldAt(webhook, "clientConfig"))
      : [];
  for (const holder of holders) {
    if (["Cg==", "", undefined].includes(fieldAt(holder, "caBundle"))) drop(holder, ["caBundle"]);
  }
}

/** Client-side apply clears the block by a null; server-side apply, by its absence. */
function dropNullRollingUpdate(object: KubeObject): void {
  if (!object.apiVersion.startsWith("apps/")) return;
  for (const field of ["strategy", "updateStrategy"]) {
    const strategy = fieldAt(object, "spec", field);
    if (fieldAt(strategy, "rollingUpdate") === undefined) drop(strategy, ["rollingUpdate"]);
  }
}

/** Null reads as the empty string, as in kubectl. */
function requireTextMap(parent: Fields, field: string, prefix = ""): [string, string][] {
  const map = parent[field];
  if (map === null) delete parent[field];
  if (map === undefined || map === null) return [];
  if (!isFields(map)) throw invalidInput(`${prefix}${field} must be a map of keys to strings`);
  return Object.keys(map).map((key) => {
    const value = (map[key] ??= "");
    if (typeof value === "string") return [key, value];
    const advice = typeof value === "object" ? "" : "; put it in quotes";
    throw invalidInput(`${prefix}${field}.${key} must be a string${advice}`);
  });
}

function drop(map: unknown, keys: readonly string[]): void {
  if (isFields(map)) for (const key of keys) if (key in map) delete map[key];
}
