import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Downloads } from "../../../src/oci/downloads.js";
import { Decryptor } from "../../../src/sources/sops/decryptor.js";
import { writeFiles } from "../../support/charts.js";
import { encrypt } from "../../support/sops.js";
import {
  decrypt,
  key,
  otherKey,
  secretNamed,
  secretValues,
  sopsConfig,
  tenant,
  user,
  withUserKey,
} from "./contexts.js";

beforeEach(withUserKey);

const plain = secretNamed("a");
const [yaml, foreign, json, dotenv, ini] = await Promise.all([
  encrypt(plain, key, secretValues),
  encrypt(plain, otherKey, secretValues),
  encrypt('{"a": "hunter2"}', key, { format: "json" }),
  encrypt("A=hunter2\n", key, { format: "dotenv" }),
  encrypt("[s]\na = hunter2\n", key, { format: "ini" }),
]);

async function refusal(...call: Parameters<typeof decrypt>): Promise<string> {
  const { message } = await decrypt(...call).then(
    () => expect.unreachable(),
    (error) => error,
  );
  expect(message).toMatch(/^file: /);
  expect(message).not.toMatch(/hunter2|AGE-SECRET-KEY-1\w|ENC\[/);
  return message;
}

describe.each([
  ["for the user", () => user],
  ["for a tenant", () => tenant()],
])("%s", (_, context) => {
  test.each([
    ["a key that does not match", foreign, `encrypted for ${otherKey.recipient}`],
    ["a changed name", yaml.replace("name: a", "name: b"), "the MAC does not match"],
    ["a damaged value", yaml.replace(",data:", ",data:AAAA"), "is damaged"],
    ["a text added by hand", yaml.replace("stringData:", "$&\n    b: hunter2"), "is damaged"],
    ["a number added by hand", yaml.replace("stringData:", "$&\n    b: 1"), "is damaged"],
    ["a stray comma", json.replace(/\}\s*$/, ",}"), "is damaged"],
    ["quotes around a dotenv's values", dotenv.replace(/=(.*)/g, '="$1"'), /is damaged|only age/],
    ["a changed date", yaml.replace(/lastmodified: "\d/, 'lastmodified: "1'), /MAC does|damaged/],
  ])("names %s", async (_, file, cause) => {
    expect(await refusal(context(), file)).toMatch(cause);
  });

  test("says that sops is missing", async () => {
    vi.stubEnv("PATH", "");
    expect(await refusal(context(), yaml)).toContain("sops is not on PATH");
  });

  test("joins the shares of key groups", async () => {
    const groups = [key, key, otherKey].map(({ recipient }) => ({ age: [recipient] }));
    const config = await sopsConfig({ shamir_threshold: 2, key_groups: groups });
    for (const [format, text] of [
      ["yaml", plain],
      ["dotenv", "A=b\n"],
      ["ini", "[s]\na = b\n"],
    ] as const) {
      expect((await decrypt(context(), await encrypt(text, [], { config, format }))).text).toBe(
        text,
      );
    }
  });
});

test("names the line of a merge conflict, and does not pass the ciphertext on", async () => {
  const file = `${yaml}---\n${foreign.replace("kind:", "<<<<<<< HEAD\n$&")}`;
  await expect(decrypt(user, file, "a.yaml")).rejects.toThrow(/^a\.yaml:\d\d: invalid YAML/);
});

test("ignores the user's .sops.yaml", async () => {
  vi.stubEnv("SOPS_CONFIG", join(await writeFiles({ ".sops.yaml": "a: [" }), ".sops.yaml"));
  expect((await decrypt(user, yaml)).text).toBe(plain);
});

describe("a tenant's keys", () => {
  const mistyped = key.identity.replace(/(.)\n$/, (_, last) => (last === "Q" ? "P" : "Q"));

  test.each([
    ["no spec.decryption", { ...tenant(), decryption: undefined }, "spec.decryption is not set"],
    ["no Secret", { ...tenant(), decryption: { secret: "gone" } }, "gone does not exist"],
    ["no *.agekey", tenant({ "key.txt": key.identity }), "ends in .agekey (it has: key.txt)"],
    ["a public key", tenant({ "a.agekey": key.recipient }), "is not an age private key"],
    ["an empty key", tenant({ "a.agekey": "\n" }), "is not an age private key"],
    ["a mistyped key", tenant({ "a.agekey": mistyped }), "is mistyped"],
    ["a plugin", tenant({ "a.agekey": "AGE-PLUGIN-YUBIKEY-1QQ" }), "would start a program"],
    ["only the process's own key", tenant({ "a.agekey": otherKey.identity }), "no age key in"],
  ])("are refused with %s", async (_, context, cause) => {
    expect(await refusal(context, yaml)).toContain(cause);
  });

  test("may be several, saved in any way, and are read once", async () => {
    const saved = Buffer.from(`\uFEFF${key.identity.replaceAll("\n", "\r\n")}`, "utf16le");
    const context = tenant({ "a.agekey": saved, "b.agekey": otherKey.identity, note: "x" });
    expect((await decrypt(context, `${yaml}---\n${foreign}`)).sensitive).toEqual(["hunter2"]);
    expect(context.cluster!.client.find).toHaveBeenCalledOnce();
  });

  test("give an identity that differs where they do", async () => {
    const contexts = [tenant(), tenant(), tenant({ "a.agekey": otherKey.identity })];
    const [a, same, other] = await Promise.all(contexts.map((it) => new Decryptor(it).keys()));
    expect([a === same, a === other]).toEqual([true, false]);
    expect(await new Decryptor(user).keys()).toBeUndefined();
    expect(await new Decryptor({ ...tenant(), decryption: undefined }).keys()).toBeUndefined();
    const missing = new Decryptor({ ...tenant(), decryption: { secret: "gone" } });
    await expect(missing.keys()).rejects.toMatchObject({ code: "NotFound" });
  });

  test("share a plaintext only with those who have the same", async () => {
    const artifacts = { downloads: new Downloads() };
    const sharing = (context) => ({ ...context, cluster: { ...context.cluster, artifacts } });
    await decrypt(sharing(tenant()), yaml);
    const stranger = sharing(tenant({ "a.agekey": otherKey.identity }));
    expect(await refusal(stranger, yaml)).toContain("no age key in");
    vi.stubEnv("PATH", "");
    expect(await decrypt(sharing(tenant()), yaml)).toMatchObject({
      text: plain,
      sensitive: ["hunter2"],
    });
  });
});

describe("a file that names other key services", () => {
  async function startVault() {
    const requests: unknown[] = [];
    const server = createServer((request, response) => {
      requests.push(request.url);
      response.writeHead(403).end();
    });
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const fields = {
      vault_address: address,
      engine_path: "e",
      key_name: "k",
      created_at: "2024-01-01T00:00:00Z",
      enc: "vault:v1:AA",
    };
    const flat = (prefix: string): string =>
      Object.entries(fields)
        .map(([name, it]) => `${prefix}hc_vault__list_0__map_${name}=${it}\n`)
        .join("");
    return { requests, list: JSON.stringify([fields]), flat };
  }
  const stranger = () => tenant({ "a.agekey": otherKey.identity });

  test("has them asked for the user, and never for a tenant", async () => {
    const { requests, list, flat } = await startVault();
    const files = [
      yaml.replace("sops:\n", `$&    hc_vault: ${list}\n`),
      json.replace('"sops": {', `$&"hc_vault": ${list},`),
      dotenv + flat("sops_"),
      ini + flat(""),
    ];
    for (const file of files) {
      expect((await decrypt(tenant(), file)).sensitive).toEqual(["hunter2"]);
      expect(await refusal(stranger(), file)).toContain("no age key in");
    }
    expect(requests).toEqual([]);
    vi.stubEnv("SOPS_AGE_KEY", otherKey.identity);
    vi.stubEnv("VAULT_TOKEN", "test");
    for (const file of files) await refusal(user, file);
    expect(requests).toHaveLength(files.length);
  });

  test("cannot hide them from the check", async () => {
    const { requests, list, flat } = await startVault();
    const rest = `"lastmodified": "2024-01-01T00:00:00Z", "mac": "x", "version": "3.13.1"`;
    const block = `{"hc_vault": ${list}, ${rest}}`;
    const keys = ["sops", "SOPS", "ſops", '"s\\x6fps"', "!!binary c29wcw==", "&a sops", "? sops\n"];
    const files = [
      ...keys.map((it) => `${it}: ${block}\n${yaml}`),
      ...["\u0085", "\u2028", "\r"].map((it) => `# note${it}sops: ${block}\n${yaml}`),
      `<<: {sops: ${block}}\n${yaml}`,
      `a: &a {hc_vault: ${list}}\n${yaml.replace("sops:\n", "$&    <<: *a\n")}`,
      yaml.replace("sops:\n", `$&    HC_VAULT: ${list}\n`),
      yaml.replace("    age:\n", `    key_groups:\n      - hc_vault: ${list}\n        age:\n`),
      ...["sops", "SOPS", "\\u0073ops"].map((it) => json.replace("{", `{"${it}": ${block},`)),
      ...["SOPS_", " sops_", "sops_key_groups__list_0__map_"].map((it) => dotenv + flat(it)),
      ...["[sops]", "[SOPS]", "\u0085[sops]"].map((it) => `${ini}${it}\n${flat("")}`),
    ];
    for (const file of files) await expect(decrypt(stranger(), file)).rejects.toThrow(/^file: /);
    expect(requests).toEqual([]);
  });

  test("is refused for a tenant if it has no age key", async () => {
    const { requests, list } = await startVault();
    const files = [
      yaml.replace(/ {4}age:\n( {8}.*\n)+/, `    hc_vault: ${list}\n`),
      yaml.replace("recipient: age1", "recipient: age1yubikey1"),
      yaml.replace("    age:\n", `    key_groups:\n      - hc_vault: ${list}\n      - age:\n`),
    ];
    for (const file of files) expect(await refusal(tenant(), file)).toContain("uses only age keys");
    expect(requests).toEqual([]);
  });
});
