import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import { isSecret } from "../kinds.js";

// `password:` with nothing after it is what envsubst or a template leaves of a variable that is not
// set. It is sent as the empty string, which must not take the place of a live value.

/** The keys of a Secret of the input that have no value, not even `""`. */
export function keysWithoutValue(object: KubeObject): string[] {
  if (!isSecret(object)) return [];
  return [object.data, object.stringData]
    .filter(isFields)
    .flatMap((values) => Object.keys(values).filter((key) => values[key] === null));
}

/** Those of such keys whose live value an apply would wipe, unless it leaves the paths in `spared` alone. */
export function wipedValues(
  { object, missingValues }: { object: KubeObject; missingValues: readonly string[] },
  live: KubeObject,
  spared: readonly FieldPath[],
): string[] {
  const isSpared = (key: string): boolean =>
    spared.some((path) => path[0] === "data" && (path[1] ?? key) === key);
  return missingValues.filter(
    (key) => fieldAt(live, "data", key) && !fieldAt(object, "data", key) && !isSpared(key),
  );
}
