import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { toYaml } from "../../../src/manifests/write.js";
import { keelson } from "../../support/command.js";
import { manifestKind, runningController } from "../../support/controller.js";
import { configMap } from "../../support/objects.js";
import { startRegistry } from "../../support/registry.js";

const world = runningController();
let registry;
beforeAll(async () => void (registry = await startRegistry()));
afterAll(() => registry.stop());

const yaml = (name) => toYaml(configMap(name));
const saying = (text) => ({ ready: "False", message: expect.stringContaining(text) });

describe.concurrent("a Manifest's input", () => {
  it("prunes nothing for a blank key, and prunes for a key of comments", async () => {
    const { namespace, put, until, live } = await world.team();
    const store = (b) =>
      world.admin.client.apply(configMap("source", { a: yaml("a"), b }, { namespace }));
    await store(yaml("b"));
    await put("shop", { source: { configMap: { name: "source" } } });
    await until("shop");

    await store("");
    await until("shop", saying("ConfigMap/source/b holds no objects"));
    expect(await live("ConfigMap", "b")).toBeDefined();
    await store("# retired\n");
    await until("shop");
    expect(await live("ConfigMap", "b")).toBeUndefined();
  });

  it("keeps what a hidden or renamed file of an artifact declares", async () => {
    const { put, until, live } = await world.team();
    const release = async (tag, path) => {
      const folder = { "a.yaml": yaml("a"), [path]: yaml("b") };
      await registry.push(`moved:${tag}`, { folder });
      await put("shop", {
        source: { oci: { ref: `${registry.host}/moved:${tag}`, plainHTTP: true } },
      });
    };
    await release(1, "b.YML");
    await until("shop");
    await release(2, ".hidden/b.yaml");
    await until("shop", saying(".hidden/b.yaml:1 still declares"));
    await release(3, "b.yaml.bak");
    await until("shop", saying("b.yaml.bak:1 still declares"));
    expect(await live("ConfigMap", "b")).toBeDefined();
  });

  it("skips an artifact's README, and keeps what a skipped layer declares", async () => {
    const { put, until, live } = await world.team();
    const release = async (tag, name) => {
      const readme = { name: "README.md", file: "# Shop\n\nOne kind: of [thing\n" };
      await registry.push(`layers:${tag}`, { file: yaml("a") }, { name, file: yaml("b") }, readme);
      await put("shop", {
        source: { oci: { ref: `${registry.host}/layers:${tag}`, plainHTTP: true } },
      });
    };
    await release(1, "b.yaml");
    await until("shop");
    await release(2, "b.txt");
    await until("shop", saying("b.txt:1 still declares"));
    expect(await live("ConfigMap", "b")).toBeDefined();
  });

  it("is filled by the controller alone, once, and its Secrets stay out of a diff", async () => {
    const { namespace, until, live } = await world.team();
    const stringData = { pw: "${keelson.pw}", text: "$${keelson.pw}", fixed: "CANARY" };
    const inline = [{ apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData }];
    const run = (command, variables) =>
      keelson([...command.split(" "), "parent", "-n", namespace, "-f", "-"], {
        kubeconfig: world.hub.kubeconfig,
        input: toYaml({
          ...manifestKind,
          metadata: { name: "shop" },
          spec: { source: { inline }, variables },
        }),
      });
    expect(await run("apply", { pw: "CANARY1", region: "eu" })).toMatchObject({ code: 0 });
    await until("shop");
    expect((await live("Secret", "s")).data).toMatchObject({
      pw: btoa("CANARY1"),
      text: btoa("${keelson.pw}"),
    });

    for (const command of ["diff", "diff -o json"]) {
      const { code, stdout } = await run(command, { pw: "CANARY2", region: "mars" });
      expect([code, stdout]).toEqual([1, expect.stringMatching(/pw.*\(after\).*mars/s)]);
      expect(stdout).not.toContain("CANARY");
    }
  });
});
