// Reads a tenant's age keys from the `*.agekey` values of a Secret.
import { KeelsonError } from "../../objects/errors.js";
import { subjectOf } from "../../objects/identity.js";
import { listOf } from "../../objects/phrases.js";
import { formatSize } from "../../objects/size.js";
import { decodeText } from "../../objects/text.js";
import { granted, type SourceContext } from "../source.js";

/** They are passed in one environment variable, which Linux bounds. */
const maxKeyBytes = 64 * 1024;
const mostKeysNamed = 10;
const nativeIdentity = /^AGE-SECRET-KEY-(PQ-)?1[02-9AC-HJ-NP-Z]{58}$/;

/** One identity a line, as SOPS_AGE_KEY takes them. */
export async function readAgeKeys(context: SourceContext, name: string): Promise<string> {
  const { client, namespace } = granted(context, "cluster");
  const secret = await client.find("Secret", { namespace, name, signal: context.signal });
  const object = { apiVersion: "v1", kind: "Secret", namespace, name };
  const subject = subjectOf(object);
  if (!secret) {
    const message = `${subject} does not exist; create it, with the file that age-keygen wrote as age.agekey`;
    throw new KeelsonError("NotFound", message, { object });
  }
  const refusal = (message: string): Error => new KeelsonError("InvalidInput", message, { object });
  const files = Object.entries(secret.data ?? {}).filter(([key]) => key.endsWith(".agekey"));
  if (files.length === 0) {
    const names = listOf(Object.keys(secret.data ?? {}), mostKeysNamed) || "none";
    throw refusal(
      `${subject} has no key that ends in .agekey (it has: ${names}); store the file that age-keygen wrote as age.agekey`,
    );
  }
  const identities = files.flatMap(([key, value]) => {
    const place = `the key ${key} of ${subject}`;
    const lines = decodeText(Buffer.from(value, "base64"), place)
      .split(/[\r\n]/)
      .map((line) => line.trim())
      .filter((line) => line !== "" && !/^(#|Public key: )/.test(line));
    if (lines.some((line) => /^AGE-PLUGIN-/i.test(line))) {
      throw refusal(
        `${place} is an age plugin's identity, which would start a program; use one that age-keygen wrote`,
      );
    }
    if (lines.length === 0 || !lines.every((line) => nativeIdentity.test(line))) {
      throw refusal(
        `${place} is not an age private key; store the file that age-keygen wrote, with its AGE-SECRET-KEY-1 line`,
      );
    }
    return lines;
  });
  const keys = [...new Set(identities)].sort().join("\n");
  if (keys.length <= maxKeyBytes) return keys;
  throw refusal(
    `the age keys of ${subject} are past the limit of ${formatSize(maxKeyBytes)}; remove those that are not used`,
  );
}
