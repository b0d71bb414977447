// Reads `valuesFrom`: files of a chart's values, each under a key of a ConfigMap or Secret.
import { textsOf } from "../masking/embedded-secrets.js";
import { digestOfJson } from "../objects/digest.js";
import { KeelsonError } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { refOf, subjectOf } from "../objects/identity.js";
import type { Fields } from "../objects/kube-object.js";
import { listOf } from "../objects/phrases.js";
import { parseValues } from "./helm/values.js";
import { Decryptor } from "./sops/decryptor.js";
import { getRequired } from "./source-object.js";
import type { Content, SourceContext, SourceObject } from "./source.js";
import { notAChart } from "./tree/folder-spec.js";

export const defaultValuesKey = "values.yaml";
const mostKeysNamed = 10;
/** Masking a number as small as a count of replicas would hide every count and line number. */
const smallNumber = /^\d{1,3}$/;

/** Has one of `configMap` and `secret`. */
export interface ValuesReference {
  configMap?: string;
  secret?: string;
  key?: string;
}

export interface ValuesFile {
  values: Fields;
  /** What no message may show. */
  sensitive: string[];
  /** Changes with the file, and confirms no guess at it. */
  digest: string;
  /** The data fields of an object that holds this file alone. */
  content: Fields;
}

export function valuesObjectOf({ configMap = "", secret }: ValuesReference): SourceObject {
  return secret ? { kind: "Secret", name: secret } : { kind: "ConfigMap", name: configMap };
}

export function checkValuesHaveChart(
  spec: { values?: object; valuesFrom?: object },
  { chart }: Content,
): void {
  if (!chart && (spec.values ?? spec.valuesFrom)) throw notAChart("values and valuesFrom");
}

export async function readValuesFile(
  reference: ValuesReference,
  context: SourceContext,
): Promise<ValuesFile> {
  const { kind, name } = valuesObjectOf(reference);
  const { key = defaultValuesKey } = reference;
  const live = await getRequired(context, kind, name);
  const keysIn = (field: string): string[] => Object.keys(fieldAt<Fields>(live, field) ?? {});
  const fields = ["data", "binaryData"];
  const field = fields.find((it) => keysIn(it).includes(key));
  if (!field) {
    const object = refOf(live);
    const keys = listOf(fields.flatMap(keysIn), mostKeysNamed) || "none";
    const message = `${subjectOf(object)} has no key ${key} (it has: ${keys}); add it, or name another key in valuesFrom`;
    throw new KeelsonError("InvalidInput", message, { object });
  }
  const text = fieldAt<string>(live, field, key) ?? "";
  const bytes = Buffer.from(text, kind === "ConfigMap" && field === "data" ? "utf8" : "base64");
  // What a failed command leaves would put the set back to the chart's defaults.
  if (bytes.toString().trim() === "") {
    const object = refOf(live);
    const message = `the key ${key} of ${subjectOf(object)} is empty; did the command that wrote it fail? For no values, write {}`;
    throw new KeelsonError("InvalidInput", message, { object });
  }
  const source = `${kind}/${name}/${key}`;
  const decryptor = new Decryptor(context);
  const values = parseValues(await decryptor.decrypt(bytes, source), source, context.onWarning);
  const secret = kind === "Secret" ? textsOf(values).filter((it) => !smallNumber.test(it)) : [];
  return {
    values,
    sensitive: [...new Set([...secret, ...decryptor.sensitive])],
    // The UID is a salt. A ConfigMap's values may hold a password too.
    digest: digestOfJson([live.metadata.uid, text]),
    content: { [field]: { [key]: text } },
  };
}
