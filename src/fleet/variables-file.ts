// Reads the `--variables` file, and gives each context its variables.
import { readDataFile, type DataFileOptions } from "../manifests/data-file.js";
import { textsInJson } from "../masking/embedded-secrets.js";
import { KeelsonError, messageOf } from "../objects/errors.js";
import { isFields } from "../objects/kube-object.js";
import { sensitiveOf, setSensitive } from "../objects/origin.js";
import { encryptedMessage, findCiphertext, worthMasking } from "../objects/sops.js";
import { localDecryptor } from "../sources/sops/decryptor.js";
import { checkVariables, type Variables } from "../sources/variables.js";

type ContextVariables = ReadonlyMap<string, Variables>;

/** Each value is the text as written: `1.10` stays `1.10`. */
export async function readVariablesFile(
  path: string,
  options: Omit<DataFileOptions, "scalars" | "decrypt"> = {},
): Promise<ContextVariables> {
  const refuse = (why: string): KeelsonError => new KeelsonError("InvalidInput", `${path}: ${why}`);
  const decryptor = localDecryptor(options.signal);
  const decrypt = decryptor.decrypt.bind(decryptor);
  const file = await readDataFile(path, { ...options, scalars: "text", decrypt });
  if (!isFields(file)) throw refuse("expected a map of contexts, such as prod-eu: {region: eu}");
  if (findCiphertext(file)) throw refuse(encryptedMessage("the file"));
  // A value that is filled in as JSON is shown piece by piece.
  const pieces = decryptor.sensitive.flatMap(textsInJson);
  const sensitive = [...new Set([...decryptor.sensitive, ...pieces.filter(worthMasking)])];
  return new Map(
    Object.entries(file).map(([context, given]) => {
      const values = given === "" ? {} : (given ?? {});
      if (!isFields(values)) throw refuse(`${context}: expected a map of names to values`);
      for (const [name, value] of Object.entries(values)) {
        if (value === null) throw refuse(`${context}: ${name} has no value; write "" for none`);
        if (typeof value !== "string") throw refuse(`${context}: ${name} is not text; quote it`);
      }
      setSensitive([values], sensitive);
      return [context, values as Variables];
    }),
  );
}

/**
 * `cluster` defaults to the context's name. Every context must define the variables of `input`, so
 * that none fails mid-rollout.
 */
export function variablesByContext(
  input: readonly object[],
  contexts: readonly string[],
  file?: ContextVariables,
): ContextVariables {
  return new Map(
    contexts.map((context) => {
      const given = file?.get(context) ?? {};
      const variables = { cluster: context, ...given };
      setSensitive([variables], sensitiveOf([given]));
      try {
        checkVariables(input, variables);
      } catch (cause) {
        throw new KeelsonError("InvalidInput", `context ${context}: ${messageOf(cause)}`, {
          cause,
        });
      }
      return [context, variables];
    }),
  );
}
