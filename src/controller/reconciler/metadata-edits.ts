// Tells another writer's change of a resource's labels or annotations from the operator's own.
import { defaultEditManager } from "../../apply/edit/server-side-applier.js";
import { managedFieldsOf } from "../../apply/managed-fields/field-owners.js";
import type { Owner } from "../../apply/owner.js";
import { fieldAt } from "../../objects/field-path.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";

/**
 * A resolver may read labels and annotations, which have no part in the generation. Those that the
 * operator writes do not count, or a hook that notes the time would never rest.
 */
export function isMetadataEdited(before: ObjectHead, after: ObjectHead, { field }: Owner): boolean {
  const ours = [before, after]
    .flatMap((it) => managedFieldsOf(it as KubeObject))
    .filter(({ manager }) => manager === field || manager === defaultEditManager);
  return (["labels", "annotations"] as const).some((place) => {
    const [was, is] = [before.metadata[place], after.metadata[place]];
    const isOurs = (key: string): boolean =>
      key.startsWith("keelson.dev/") ||
      ours.some(({ fieldsV1 }) => fieldAt(fieldsV1, "f:metadata", `f:${place}`, `f:${key}`));
    return Object.keys({ ...was, ...is }).some((key) => was?.[key] !== is?.[key] && !isOurs(key));
  });
}
