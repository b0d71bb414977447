import { generateKeyPairSync } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { chart } from "../../src/index.js";
import { openArtifact } from "../../src/sources/oci/artifact.js";
import { plain } from "../oci/front.js";
import { certificateAuthority } from "../support/certificates.js";
import { packCharts, runHelm, scratchFolder } from "../support/chart-repository.js";
import { chartYaml } from "../support/charts.js";
import { formats, keyPair, sign, type KeyPair } from "../support/cosign.js";
import { startRegistry, type Registry } from "../support/registry.js";

const context = { local: true as const, signal: new AbortController().signal };
let registry: Registry, ours: KeyPair, theirs: KeyPair, home: string, signed: string;
beforeAll(async () => {
  [registry, ours, theirs] = await Promise.all([
    startRegistry({ login: true }),
    keyPair(),
    keyPair(),
  ]);
  signed = `${registry.host}/signed@${await registry.push("signed:1", { file: "signed" })}`;
  await sign(signed, ours, registry);
});
afterAll(() => registry?.stop());
beforeEach(async () => {
  home = await scratchFolder();
  for (const name of ["HELM_CONFIG_HOME", "DOCKER_CONFIG"]) vi.stubEnv(name, home);
  vi.stubEnv("HELM_REGISTRY_CONFIG", "");
  await saved("config.json", registry.dockerConfig);
});
afterEach(() => void vi.unstubAllEnvs());

async function saved(name: string, content: string | Buffer) {
  await writeFile(join(home, name), content);
  return join(home, name);
}
const open = (ref: string, signedBy?: string[]) =>
  openArtifact({ ...plain, ref, signedBy }, context);

async function pushChart(target: string, version: string) {
  const [path] = await packCharts(home, {
    "Chart.yaml": chartYaml("shop", version),
    mark: version,
  });
  const flags = ["--plain-http", `--registry-config=${join(home, "config.json")}`];
  await runHelm(home, "push", path, `oci://${registry.host}/${target}`, ...flags);
  return `${registry.host}/${target}/shop:${version}`;
}

describe("an artifact, on the user's machine", () => {
  it.each(formats)(
    "is pulled and verified with docker's login, in the %s format",
    async (format) => {
      const digest = await registry.push(`${format}:1`, { folder: { "a.env": format } });
      const ref = `${registry.host}/${format}:1`;
      const keys = [await saved("a.pub", theirs.publicKey), await saved("b.pub", ours.publicKey)];
      const artifact = await open(`oci://${ref}`, keys);
      await expect(artifact.resolve()).rejects.toThrow("has no signature");
      await expect(artifact.pull(digest)).rejects.toThrow("has no signature");
      await sign(ref, ours, { ...registry, format });
      expect(await artifact.resolve()).toBe(digest);
      const { tree } = await artifact.pull();
      expect(tree.find("deploy/a.env")).toMatchObject({ content: Buffer.from(format) });
      expect((await artifact.pull(digest)).tree).toBe(tree);

      await saved("config.json", "{}");
      const anonymous = await open(ref);
      expect(anonymous.key).not.toBe(artifact.key);
      await expect(anonymous.pull()).rejects.toThrow(/401; .* docker login/);
    },
  );

  it("is a chart's files, if helm pushed it", async () => {
    const { tree } = await (await open(await pushChart("tree", "1.0.0"))).pull();
    expect(tree.find("")).toMatchObject({ names: ["Chart.yaml", "mark"] });
  });
});

describe("a key", () => {
  it.each<[string, (pem: string) => string | Buffer]>([
    ["with a BOM and CRLF", (pem) => `\uFEFF${pem.replaceAll("\n", "\r\n")}`],
    ["in UTF-16", (pem) => Buffer.from(`\uFEFF${pem}`, "utf16le")],
    ["indented, under a comment", (pem) => `# CI\n${pem.trim().replace(/^/gm, "  ")}`],
    ["after another in its file", (pem) => theirs.publicKey + pem],
  ])("is read %s", async (_, edit) => {
    const artifact = await open(signed, [await saved("key", edit(ours.publicKey))]);
    expect(signed).toContain(await artifact.resolve());
  });

  const generated = (type, options?) =>
    String(generateKeyPairSync(type, options).publicKey.export({ type: "spki", format: "pem" }));

  it.each<[string, () => string | Promise<string>]>([
    ["holds a private key", () => ours.privateKey],
    ["holds no PEM public key", () => ""],
    ["holds a damaged key", () => ours.publicKey.replace(/\n.{8}/, "\n")],
    ["not a public key", async () => (await certificateAuthority()).cert],
    ["the type ed25519", () => generated("ed25519")],
    ["the type RSA-1024", () => generated("rsa", { modulusLength: 1024 })],
    ["limit of 32 keys", () => theirs.publicKey.repeat(32)],
  ])("is refused, even beside a good one, with: %s", async (message, text) => {
    const paths = [await saved("good", ours.publicKey), await saved("bad", await text())];
    const error = await open(signed, paths).catch((error) => error);
    expect(error).toMatchObject({
      code: "InvalidInput",
      message: expect.stringContaining(message),
    });
    expect(error.message).not.toContain("BEGIN");
  });

  it("must be given, as a path", async () => {
    for (const paths of [[], [""], [ours.privateKey]]) {
      await expect(open(signed, paths)).rejects.toThrow(/^signedBy needs the path[^-]*$/);
    }
    await expect(open(signed, [join(home, "absent.pub")])).rejects.toThrow("absent.pub");
  });

  it("is not read from a file for the controller", async () => {
    const spec = { ref: signed, signedBy: [await saved("key", ours.publicKey)] };
    await expect(openArtifact(spec, { signal: context.signal })).rejects.toMatchObject({
      code: "Refused",
    });
  });
});

describe("a chart with signedBy", () => {
  const find = async (ref: string, options: object) =>
    (await chart(ref, { ...plain, ...options }).load(context)).chart!;

  it("must be signed, whether a range, a version or a digest names it", async () => {
    const tagged = await pushChart("charts", "1.0.0");
    const [ref, manifest] = [
      `oci://${tagged.replace(/:1.0.0$/, "")}`,
      await (await open(tagged)).resolve(),
    ];
    const signedBy = await saved("cosign.pub", ours.publicKey);
    const ways = [[ref], [ref, "1.x"], [ref, "1.0.0"], [`${ref}@${manifest}`]];
    for (const [name, version] of ways) {
      await expect(find(name, { version, signedBy })).rejects.toThrow("has no signature");
    }
    await sign(tagged, ours, registry);
    for (const [name, version] of ways) {
      const found = await find(name, { version, signedBy });
      expect(found.digest).toBe((await find(name, { version })).digest);
      expect(String((await found.files(context.signal)).get("mark"))).toBe("1.0.0");
    }
    const { digest: archive } = await find(ref, {});
    expect((await find(`${ref}@${archive}`, {})).version).toBe("1.0.0");
    await expect(find(`${ref}@${archive}`, { signedBy })).rejects.toThrow("helm push prints");
    await expect(find(ref, { signedBy: undefined })).rejects.toThrow("must be the path");
    await expect(find(ref, { signedBy: [] })).rejects.toThrow("needs the path");
    await expect(find("shop", { repo: `http://${registry.host}`, signedBy })).rejects.toThrow(
      "only a chart in an oci://",
    );
  });
});
