// Asks the hub, in a dry run, what applying an object would leave there.
import { normalize } from "../../../apply/input/normalize.js";
import { managedFieldsOf, owns } from "../../../apply/managed-fields/field-owners.js";
import { withoutServerFields } from "../../../apply/plan/compare.js";
import type { KubeClient } from "../../../client/kube-client.js";
import { quotesPatchedObject } from "../../../client/server-messages.js";
import { invalidInput, messageOf, withPlace } from "../../../objects/errors.js";
import { withField } from "../../../objects/field-path.js";
import { refOf, subjectOf } from "../../../objects/identity.js";
import { parseJson } from "../../../objects/json.js";
import { lastAppliedAnnotation } from "../../../objects/kinds.js";
import { isFields, type Fields, type KubeObject } from "../../../objects/kube-object.js";
import { mapFields } from "../../../objects/merge-patch.js";
import { originOf } from "../../../objects/origin.js";

interface AppliedObject {
  live?: KubeObject;
  /** Validated, and with the server's defaults. */
  applied: KubeObject;
}

const contentFields = ["spec", "data", "binaryData"];

/**
 * Only the tool that applied a field removes it once it has left the file. So the object is applied
 * as it last was: on the client by kubectl, or on the server under the same field manager.
 */
export async function asApplied(
  client: KubeClient,
  given: KubeObject,
  signal: AbortSignal,
): Promise<AppliedObject> {
  const ref = refOf(given);
  const options = { dryRun: true, signal };
  try {
    const object = structuredClone(given);
    normalize(object);
    const live = await client.find(ref, { ...ref, signal });
    if (!live) return { applied: await client.create(object, options) };
    const last = lastAppliedOf(live);
    const fieldManager = last ? undefined : applierOf(live);
    const onServer = (): Promise<KubeObject> =>
      client.apply(object, { ...options, fieldManager, force: true });
    if (fieldManager) return { live, applied: await onServer() };
    const patch = kubectlPatch(last, given);
    const applied = await client
      .patch(ref, { ...ref, ...options, patch })
      .catch(async (error: unknown) => {
        if (!quotesPatchedObject(messageOf(error))) throw error;
        // That quote may hold Secrets, and buries the cause. An apply names only the field.
        await onServer();
        throw invalidInput("it has a field that the hub does not know, or one of the wrong type");
      });
    return { live, applied };
  } catch (error) {
    throw withPlace(error, originOf(given) ?? subjectOf(ref));
  }
}

function lastAppliedOf(live: KubeObject): KubeObject | undefined {
  const text = live.metadata.annotations?.[lastAppliedAnnotation];
  if (!text) return undefined;
  try {
    return withoutServerFields(parseJson(text) as KubeObject);
  } catch {
    throw invalidInput(`the live object's ${lastAppliedAnnotation} is no object; remove it`);
  }
}

/** Of several, the one with the most fields: another may have applied only `suspend`. */
function applierOf(live: KubeObject): string | undefined {
  const sizeOf = (entry: object): number => JSON.stringify(entry).length;
  return managedFieldsOf(live)
    .filter(({ operation, subresource }) => operation === "Apply" && !subresource)
    .filter(({ manager = "" }) => contentFields.some((field) => owns(live, manager, [field])))
    .sort((a, b) => sizeOf(b) - sizeOf(a))[0]?.manager;
}

function kubectlPatch(last: KubeObject | undefined, given: KubeObject): Fields {
  const object = withoutServerFields(given);
  // kubectl always sends an annotation of its own, so it never removes those of others.
  const { annotations = {} } = object.metadata;
  return threeWayPatch(last, withField(object, ["metadata", "annotations"], annotations));
}

/** Sets what the file has, and removes what only its last version had. */
function threeWayPatch(last: unknown, file: Fields): Fields {
  const before = isFields(last) ? last : {};
  return mapFields({ ...before, ...file }, (key) => {
    const value = file[key];
    if (isFields(value)) return threeWayPatch(before[key], value);
    return value ?? (value === before[key] ? undefined : null);
  });
}
