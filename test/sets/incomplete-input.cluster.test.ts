import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, it, vi } from "vitest";
import { readKustomization, readManifests } from "../../src/index.js";
import { toYaml } from "../../src/manifests/write.js";
import { keelson } from "../support/command.js";
import { configMap, deployment, using } from "../support/objects.js";
import { program } from "../support/programs.js";
import { actions, failure, scenario } from "../support/scenario.js";

const root = await mkdtemp(join(tmpdir(), "keelson-incomplete-"));
afterAll(() => rm(root, { recursive: true }));

const yaml = (name, metadata = {}) => toYaml(configMap(name, { k: "v" }, metadata));
const emptyList = "apiVersion: v1\nkind: List\nitems: []\n";

async function folderOf(files) {
  const folder = await mkdtemp(join(root, "case-"));
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  return folder;
}

/** A set of `a` and `web`, and a folder that gives `a` beside the other files. */
async function shop(t, files = {}) {
  const s = await scenario(t);
  await s.set.apply([configMap("a"), configMap("web")]);
  return { ...s, folder: await folderOf({ "a.yaml": yaml("a"), ...files }) };
}

describe.concurrent("an incomplete input", () => {
  it.for([
    ["web.yaml", "", "web.yaml holds no objects"],
    ["web.yaml", "\ufeff\r\n---\r\n", "web.yaml holds no objects"],
    ["web.yaml", `# exported\n${emptyList}`, "web.yaml holds no objects"],
    ["apps/eu/web.yaml", yaml("web"), "-R is missing"],
    [".old/web.yaml", yaml("web"), "-R is missing"],
    ["web.yaml.bak", yaml("web"), "web.yaml.bak:1 still declares"],
    ["web.txt", `${yaml("web")}---\n{{ CANARY`, "its name does not end in"],
    ["web.txt", `{{ CANARY\n---\n${yaml("web")}`, "its name does not end in"],
    ["sub/web.yaml", yaml("w${keelson.rest}"), "still declares"],
  ])("with %s prunes nothing, whatever the limit (%#)", async ([path, text, message], t) => {
    const { set, folder, live } = await shop(t, { [path]: text });
    const objects = [...(await readManifests(folder)), configMap("new")];
    const error = await failure(set.apply(objects, { maxDeletes: 100 }));
    t.expect(error).toMatchObject({ code: "Refused", message: t.expect.stringContaining(message) });
    t.expect(await live("ConfigMap", "web")).toBeDefined();
    t.expect(await live("ConfigMap", "new")).toBeUndefined();
    t.expect(actions(await set.apply(objects, { prune: false }))["ConfigMap/web"]).toBe("kept");
  });

  it("is refused too when what it lacks would be kept for now", async (t) => {
    const web = using(deployment("web"), { volumes: [{ name: "v", configMap: { name: "conf" } }] });
    const { set } = await scenario(t);
    await set.apply([web, configMap("conf")]);
    const folder = await folderOf({ "web.yaml": toYaml(web), "conf/conf.yaml": yaml("conf") });
    t.expect((await failure(set.apply(await readManifests(folder)))).message).toContain("-R");
  });

  it("is still known after variables, owner labels and shallow copies", async (t) => {
    const files = { "a.yaml": yaml("${keelson.name}"), "web.yaml": "" };
    const { set, folder, cluster, namespace } = await shop(t, files);
    const read = (await readManifests(folder)).map((object) => ({ ...object }));
    const objects = cluster.manager.withOwnerLabels(read, { namespace, name: "shop" });
    t.expect((await failure(set.plan(objects, { variables: { name: "a" } }))).code).toBe("Refused");
  });

  it("from an empty pipe is refused by the command, unless nothing would be pruned", async (t) => {
    const { folder, link, namespace, members } = await shop(t);
    const apply = (input) =>
      keelson(["apply", "shop", "-n", namespace, "-f", folder, "-f", "-"], {
        kubeconfig: link.kubeconfig,
        input,
      });
    for (const input of ["", emptyList, "# nothing rendered\n"]) {
      t.expect(await apply(input)).toMatchObject({
        code: 2,
        stderr: t.expect.stringMatching(/standard input holds no objects.*nothing was changed/),
      });
    }
    t.expect(await members()).toHaveLength(2);
    await writeFile(join(folder, "web.yaml"), yaml("web"));
    t.expect(await apply("")).toMatchObject({
      code: 0,
      stderr: t.expect.stringContaining("warning: standard input holds no objects"),
    });
  });
});

describe.concurrent("a kustomization", () => {
  beforeAll(async () => {
    vi.stubEnv("PATH", `${dirname(await program("kustomize"))}${delimiter}${process.env.PATH}`);
    return () => void vi.unstubAllEnvs();
  });
  const overlay = (web) => ({
    "prod/kustomization.yaml": "resources: [../base]",
    "base/kustomization.yaml": "resources: [a.yaml, web.yaml]",
    "base/a.yaml": yaml("a"),
    "base/web.yaml": web,
  });

  it("with a blank file in its base prunes nothing", async (t) => {
    const { set, folder } = await shop(t, overlay(""));
    const error = await failure(set.apply(await readKustomization(join(folder, "prod"))));
    t.expect(error.message).toMatch(/base.web\.yaml holds no objects.*nothing was changed/);
  });

  it("is refused for a tag that kustomize drops, and for giving nothing", async (t) => {
    const folder = await folderOf({
      ...overlay(yaml("web").replace("k: v", "k: !Xk29")),
      "none/kustomization.yaml": "resources: []\nnamePrefix: x",
    });
    await t.expect(readKustomization(join(folder, "prod"))).rejects.toThrow(/web\.yaml:3: .*tag/);
    await t.expect(readKustomization(join(folder, "none"))).rejects.toThrow("holds no objects");
  });
});

describe.concurrent("a complete input", () => {
  it("prunes what was commented out, beside files that declare other things", async (t) => {
    const { set, folder } = await shop(t, {
      "web.yaml": yaml("web").replace(/^/gm, "# "),
      "README.md": "# The kind of shop\n\nkind: words",
      "other/web.yaml": yaml("web", { namespace: "elsewhere" }),
      ".git/web.yaml": yaml("web"),
      "node_modules/web.yaml": yaml("web"),
    });
    const changes = await set.apply(await readManifests(folder));
    t.expect(actions(changes)["ConfigMap/web"]).toBe("deleted");
  });

  it("includes a linked folder, and an extension in capitals", async (t) => {
    const { set, folder } = await shop(t);
    await symlink(await folderOf({ "web.YAML": yaml("web") }), join(folder, "linked"));
    const changes = await set.apply(await readManifests(folder, { recursive: true }));
    t.expect(actions(changes)["ConfigMap/web"]).toBe("unchanged");
    t.expect((await failure(set.apply(await readManifests(folder)))).code).toBe("Refused");
  });
});
