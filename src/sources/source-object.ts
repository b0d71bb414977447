// Reads and pins the ConfigMap or Secret that holds a source's files.
import { KeelsonError } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { subjectOf } from "../objects/identity.js";
import type { ObjectOf } from "../objects/scheme.js";
import type { SourceFile } from "./parse-files.js";
import {
  granted,
  type Source,
  type SourceContext,
  type SourceObject,
  type SourceSpec,
} from "./source.js";

export async function getRequired<K extends SourceObject["kind"]>(
  context: SourceContext,
  kind: K,
  name: string,
): Promise<ObjectOf<K>> {
  const { client, namespace } = granted(context, "cluster");
  const found = await client.find(kind, { namespace, name, signal: context.signal });
  if (found) return found;
  const object = { apiVersion: "v1", kind, namespace, name };
  throw new KeelsonError("NotFound", `${subjectOf(object)} does not exist; create it`, { object });
}

/** All but `load` of a source that is written as `field: { name }`. */
export function storedIn(field: string, { kind, name }: SourceObject): Omit<Source, "load"> {
  const specForCopy = (name: string): SourceSpec => ({ [field]: { name } });
  return {
    title: { name: `${kind}/${name}` },
    reads: [{ kind, name }],
    object: { kind, name, specForCopy },
    async resolve(context) {
      const { client, namespace } = granted(context, "cluster");
      const live = await client.get(kind, { namespace, name, signal: context.signal });
      const content = { data: live.data, binaryData: fieldAt(live, "binaryData") };
      const version = [live.metadata.uid, live.metadata.resourceVersion];
      return { spec: specForCopy(name), version, content };
    },
  };
}

/** Each key of a ConfigMap or Secret as a file. */
export function filesOf(data: Record<string, string> = {}, encoding: BufferEncoding): SourceFile[] {
  return Object.entries(data).map(([name, it]) => ({ name, content: Buffer.from(it, encoding) }));
}
