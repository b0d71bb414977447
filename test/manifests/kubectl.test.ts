import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import { readKustomization } from "../../src/manifests/kustomize.js";
import { parseManifests } from "../../src/manifests/parse.js";
import { toYaml } from "../../src/manifests/write.js";
import { parseJson } from "../../src/objects/json.js";
import { program } from "../support/programs.js";
import { numberLike, widget, widgetWith } from "./values.js";

const root = mkdtempSync(join(tmpdir(), "keelson-kubectl-"));
afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

const kubeconfig = join(root, "kubeconfig");
writeFileSync(
  kubeconfig,
  toYaml({
    "current-context": "closed",
    contexts: [{ name: "closed", context: { cluster: "closed" } }],
    clusters: [{ name: "closed", cluster: { server: "https://127.0.0.1:1" } }],
  }),
);

/** The `value` field of one object, as kubectl reads it. No server is involved. */
async function kubectlReads(input) {
  const args = ["--kubeconfig", kubeconfig, "label", "--local", "-f", "-", "-o", "json", "a=b"];
  return parseJson(execFileSync(await program("kubectl"), args, { input, encoding: "utf8" })).value;
}

describe("kubectl", () => {
  it("reads scalars and merges as we do", async () => {
    const scalars = fc
      .sample(numberLike, { seed: 1, numRuns: 4000 })
      .filter((text) => !/^-$|:$/.test(text));
    const texts = [
      ...scalars,
      "{a: mine, <<: {a: base}}",
      "{<<: {a: 1, 80: x}, <<: {a: 2}, 80: z}",
      "!!str 12",
      "!!value =",
      "!!timestamp 2024-01-01",
      "0xFFFFFFFFFFFFFFFF",
      "0x10000000000000000",
    ];
    const input = `${toYaml(widgetWith(undefined))}value:\n${texts.map((text) => `- ${text}\n`).join("")}`;
    // kubectl prints a large float as an integer, so those are compared as floats.
    const labelled = (values) =>
      values.map((value, index) => [
        texts[index],
        typeof ours[index] === "number" && typeof value === "bigint" ? Number(value) : value,
      ]);
    const ours = parseManifests(input)[0].value;
    expect(labelled(ours)).toEqual(labelled(await kubectlReads(input)));
  });

  it("reads back what toYaml writes", async () => {
    const values = fc.sample(widget, { seed: 1, numRuns: 1000 });
    expect(await kubectlReads(toYaml(widgetWith(values)))).toEqual(values);
  });
});

describe("readKustomization", () => {
  function kustomization(files) {
    const folder = mkdtempSync(join(root, "-a $(name); "));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return folder;
  }

  async function onPath(...names) {
    const folder = join(mkdtempSync(join(root, "path-")), "bin");
    mkdirSync(folder);
    for (const name of names) symlinkSync(await program(name), join(folder, name));
    vi.stubEnv("PATH", folder);
    vi.stubEnv("KUBECONFIG", kubeconfig);
  }

  const app = {
    "kustomization.yaml": "namePrefix: x-\nresources: [a.yaml]\n",
    "a.yaml": toYaml(widgetWith(1)),
  };

  it.each(["kustomize", "kubectl"])("builds with %s, whatever the folder's name", async (name) => {
    await onPath(name);
    const before = process.cwd();
    const folder = kustomization(app).slice(root.length + 1);
    process.chdir(root);
    const objects = await readKustomization(folder).finally(() => process.chdir(before));
    expect(objects).toEqual([{ ...widgetWith(1), metadata: { name: "x-w" } }]);
  });

  it("says what to install when neither program is there", async () => {
    await onPath();
    await expect(readKustomization(kustomization(app))).rejects.toThrow(
      "needs kustomize or kubectl on PATH",
    );
  });

  it.each([
    [{ "a.yaml": "" }, /has no kustomization.yaml/],
    [{ "kustomization.yaml": "resources: [gone.yaml]" }, /gone.yaml does not exist/],
    [
      { ...app, "a.yaml": "kind: Secret\nstringData:\n  pw: CANARY: x\n" },
      /invalid YAML near a.yaml:\d/,
    ],
    [
      { "kustomization.yaml": "secretGenerator: [{name: s, literals: [CANARY]}]" },
      /kustomize failed; run/,
    ],
  ])("tells why a build failed, quoting no value (%#)", async (files, message) => {
    await onPath("kustomize");
    const error = await readKustomization(kustomization(files)).catch((error) => error);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain("CANARY");
  });
});
