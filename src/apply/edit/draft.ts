// Runs a caller's edit on a copy of a live object, and splits the result into spec and status
// edits.
import { isDeepStrictEqual as same } from "node:util";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, withField, withoutFields } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { normalize, serverMetadata } from "../input/normalize.js";
import { plainCopy } from "../input/plain-data.js";
import type { Edit } from "./edit-request.js";

const identity = [["apiVersion"], ["kind"], ["metadata", "namespace"], ["metadata", "name"]];

/** Returns the edited copy in the form that the API server stores. */
export async function draftOf(
  object: KubeObject,
  change: (draft: KubeObject) => unknown,
): Promise<KubeObject> {
  const draft = structuredClone(object);
  const returned = await change(draft);

  const ref = refOf(object);
  const refusal = (why: string): KeelsonError =>
    new KeelsonError("InvalidInput", `${subjectOf(ref)}: ${why}`, { object: ref });
  if (returned !== draft && fieldAt(returned, "kind") === ref.kind && same(draft, object)) {
    throw refusal("the change returned another object; edit the one that it is given instead");
  }
  const renamed = identity.find((path) => fieldAt(draft, ...path) !== fieldAt(object, ...path));
  if (renamed) throw refusal(`${renamed.join(".")} cannot be changed; create a new object instead`);
  try {
    return withoutEmptyMetadata(withStringDataFolded(plainCopy(draft) as KubeObject));
  } catch (error) {
    throw error instanceof KeelsonError ? refusal(error.message) : error;
  }
}

export function editsOf(
  before: KubeObject,
  after: KubeObject,
  hasStatusSubresource: boolean,
): { main?: Edit; status?: Edit } {
  const editOf = (part: (object: KubeObject) => Fields): Edit | undefined =>
    same(part(before), part(after)) ? undefined : { before: part(before), after: part(after) };
  const unwritable = serverMetadata.map((key) => ["metadata", key]);
  if (hasStatusSubresource) unwritable.push(["status"]);
  const main = editOf((object) => withoutFields(object, unwritable));
  const status = hasStatusSubresource ? editOf(({ status }) => ({ status })) : undefined;
  return { main, status: status && { ...status, subresource: "status" } };
}

/** If `stringData` were sent, the field manager would own it instead of the keys in `data`. */
function withStringDataFolded(object: KubeObject): KubeObject {
  if (!isSecret(object)) return object;
  const { stringData, ...rest } = object;
  const values = { ...rest, metadata: { name: object.metadata.name }, stringData } as KubeObject;
  normalize(values);
  return withField(rest, ["data"], values.data);
}

/** The server stores none of these when empty, so `labels ??= {}` alone is no change. */
function withoutEmptyMetadata(object: KubeObject): KubeObject {
  return ["labels", "annotations", "finalizers", "ownerReferences"]
    .filter((key) => Object.keys(fieldAt<object>(object.metadata, key) ?? {}).length === 0)
    .reduce((rest, key) => withField(rest, ["metadata", key], undefined), object);
}
