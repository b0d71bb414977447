import { join } from "node:path";
import { vi } from "vitest";
import { Decryptor } from "../../../src/sources/sops/decryptor.js";
import type { SourceContext } from "../../../src/sources/source.js";
import { writeFiles } from "../../support/charts.js";
import { pathWithHelm } from "../../support/programs.js";
import { ageKey } from "../../support/sops.js";

export const [key, otherKey] = await Promise.all([ageKey(), ageKey()]);
export const path = await pathWithHelm();
export const { signal } = new AbortController();
export const secretValues = { regex: "^(data|stringData)$" };

/** Gives the user sops, and `key`. */
export function withUserKey(): void {
  vi.stubEnv("PATH", path);
  vi.stubEnv("SOPS_AGE_KEY", key.identity);
  vi.stubEnv("SOPS_DISABLE_VERSION_CHECK", "1");
}

export const user: SourceContext = { signal, local: true };

/** A tenant whose Secret `keys` has these values, beside other objects by name. */
export function tenant(
  values: Record<string, string | Buffer> = { "age.agekey": key.identity },
  others: Record<string, object> = {},
) {
  const data = Object.entries(values).map(([name, it]) => [
    name,
    Buffer.from(it).toString("base64"),
  ]);
  const objects = { keys: { data: Object.fromEntries(data) }, ...others };
  const find = vi.fn(async (kind, { name, namespace }) => {
    const metadata = { name, namespace, uid: "uid" };
    return objects[name] && { apiVersion: "v1", kind, metadata, ...objects[name] };
  });
  const cluster = { client: { find }, namespace: "shop" };
  return { signal, cluster, decryption: { secret: "keys" } } as unknown as SourceContext;
}

export async function decrypt(context: SourceContext, content: string | Buffer, name = "file") {
  const decryptor = new Decryptor(context);
  const bytes = Buffer.from(await decryptor.decrypt(Buffer.from(content), name));
  return { bytes, text: bytes.toString(), sensitive: decryptor.sensitive };
}

export async function sopsConfig(rule: object): Promise<string> {
  const folder = await writeFiles({ "config.yaml": JSON.stringify({ creation_rules: [rule] }) });
  return join(folder, "config.yaml");
}

export function secretNamed(name: string, password = "hunter2"): string {
  return `apiVersion: v1\nkind: Secret\nmetadata:\n    name: ${name}\nstringData:\n    password: ${password}\n`;
}
