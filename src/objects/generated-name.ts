// Recognises names that end in a content hash, as kustomize's generators make.
import { groupKindOf, idOf, type ObjectRef } from "./identity.js";

/** kustomize's ten characters, or the hexadecimal digest that a chart or a script appends. */
const hashSuffix = /-([2456789bcdfghkmt]{10}|(?=\d*[a-f])[\da-f]{7,64})$/;
const generatedKinds = ["ConfigMap", "Secret", "Job.batch"];

export function nameWithoutHash(ref: ObjectRef): string {
  const isGenerated = hashSuffix.test(ref.name) && generatedKinds.includes(groupKindOf(ref));
  return isGenerated ? ref.name.replace(hashSuffix, "") : ref.name;
}

/** The object's ID without the hash; undefined if its name has none. */
export function generatorOf(ref: ObjectRef): string | undefined {
  const name = nameWithoutHash(ref);
  return name === ref.name ? undefined : idOf({ ...ref, name });
}
