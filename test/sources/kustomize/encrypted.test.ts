import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { readKustomization } from "../../../src/sources/kustomize/local-kustomization.js";
import { parseManifests } from "../../../src/manifests/parse.js";
import { sensitiveOf } from "../../../src/objects/origin.js";
import { Decryptor } from "../../../src/sources/sops/decryptor.js";
import { ageKey, encrypt } from "../../support/sops.js";
import { builtin, built, configMap, folderOf, signal, walked, type Files } from "./trees.js";

const key = await ageKey();

function encrypted(name: string, text: string, recipient = key): Promise<string> {
  const regex = name.endsWith(".yaml") ? "^(data|stringData)$" : undefined;
  return encrypt(text, recipient, { name, regex });
}

const secret = (data: string) =>
  `apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {${data}}\n`;
const base64 = (text: string) => Buffer.from(text).toString("base64");

const files: Files = {
  "app/kustomization.yaml": `resources: [../linked]
namePrefix: x-
patches: [{path: patch.yaml}]
secretGenerator: [{name: made, envs: [a.env], files: [tls.key]}]`,
  "app/patch.yaml": await encrypted("patch.yaml", secret("token: from-a-patch")),
  "app/a.env": await encrypted("a.env", "PASSWORD=from-dotenv\n"),
  "app/tls.key": await encrypted("tls.key", "from-a-binary"),
  "app/unlisted.yaml": await encrypted("unlisted.yaml", secret("a: b"), await ageKey()),
  linked: { link: "base" },
  "base/kustomization.yaml": "resources: [db.yaml]",
  "base/db.yaml": await encrypted("db.yaml", secret("password: from-a-resource")),
};
const objects = [
  {
    metadata: { name: "x-db" },
    stringData: { password: "from-a-resource", token: "from-a-patch" },
  },
  { data: { PASSWORD: base64("from-dotenv"), "tls.key": base64("from-a-binary") } },
];
const values = ["from-a-resource", "from-a-patch", "from-dotenv", "from-a-binary"];

let temporary: string;
beforeEach(() => {
  vi.stubEnv("SOPS_AGE_KEY", key.identity);
  vi.stubEnv("SOPS_DISABLE_VERSION_CHECK", "1");
  vi.stubEnv("TMPDIR", (temporary = folderOf({})));
});

describe("a kustomization in a tree", () => {
  it("has the files that it reaches decrypted, and leaves none behind", async () => {
    const decryptor = new Decryptor({ local: true, signal });
    expect(parseManifests((await built(files, decryptor)).yaml)).toMatchObject(objects);
    expect(decryptor.sensitive).toEqual(expect.arrayContaining(values));
    expect(readdirSync(temporary)).toEqual([]);
  });

  it("has a digest of the ciphertext, which tells nothing of the values", async () => {
    const again = { ...files, "app/tls.key": await encrypted("tls.key", "from-a-binary") };
    expect((await walked(again)).digest).not.toBe((await walked(files)).digest);
  });

  it("is checked after it is decrypted", async () => {
    const config = builtin("SecretGenerator", "files: [/absolute]");
    const hidden = {
      "app/kustomization.yaml": "generators: [plugin.yml]",
      "app/plugin.yml": await encrypted("plugin.yml", config),
    };
    await expect(walked(hidden)).rejects.toThrow("app/plugin.yml: files[0] is an absolute path");
  });

  it("names the file that its keys cannot decrypt", async () => {
    const listed = { ...files, "app/kustomization.yaml": "resources: [unlisted.yaml]" };
    await expect(walked(listed)).rejects.toThrow("app/unlisted.yaml");
  });
});

describe("a local kustomization", () => {
  it("is decrypted in a copy that is removed, and its values are marked", async () => {
    const result = await readKustomization(join(folderOf(files), "app"));
    expect(result).toMatchObject(objects);
    expect(sensitiveOf(result)).toEqual(expect.arrayContaining(values));
    expect(readdirSync(temporary)).toEqual([]);
  });

  it("keeps in the copy what only a tenant is refused", async () => {
    const folder = folderOf({
      ...files,
      "app/kustomization.yaml": "RESOURCES: [../base, a.yaml]\ntransformers: [../plugins]",
      "app/a.yaml": configMap("a"),
      "app/p.yaml": configMap("a", "k: patched"),
      "plugins/kustomization.yaml": "resources: [patcher.yaml]",
      "plugins/patcher.yaml": builtin("PatchTransformer", "path: p.yaml"),
    });
    expect(await readKustomization(join(folder, "app"))).toMatchObject([
      { data: { k: "patched" } },
      { stringData: { password: "from-a-resource" } },
    ]);
  });

  it("names its own files, not the copy's, when the build fails", async () => {
    const folder = folderOf({ ...files, "app/kustomization.yaml": "resources: [../base, gone]" });
    const { message } = await readKustomization(join(folder, "app")).catch((it) => it);
    expect(message).toContain(`${join(folder, "app/gone")} does not exist`);
    expect(message).not.toContain("keelson-render");
  });
});
