import { execFileSync } from "node:child_process";
import { mkdir, mkdtemp, open, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, it } from "vitest";
import { commandScenario } from "../support/command-scenario.js";
import { claim, configMap } from "../support/objects.js";

describe.concurrent("the flag", () => {
  it("-R reads folders within folders", async (t) => {
    const { run } = await commandScenario();
    const folder = await mkdtemp(join(tmpdir(), "keelson-input-"));
    t.onTestFinished(() => rm(folder, { recursive: true }));
    await mkdir(join(folder, "inner"));
    await writeFile(join(folder, "a.json"), JSON.stringify(configMap("a")));
    await writeFile(join(folder, "inner/b.json"), JSON.stringify(configMap("b")));
    t.expect((await run(`apply shop -f ${folder}`)).stdout).toBe(
      "configmap/a created\n1 created\n",
    );
    t.expect((await run(`apply shop -Rf ${folder}`)).stdout).toMatch(/^configmap\/b created\n/);
  });

  it("-f reads a pipe before it looks at the cluster", async (t) => {
    const { run, k } = await commandScenario();
    const objects = [configMap("a"), configMap("b")];
    await run("apply shop", objects);
    const folder = await mkdtemp(join(tmpdir(), "keelson-input-"));
    t.onTestFinished(() => rm(folder, { recursive: true }));
    execFileSync("mkfifo", [join(folder, "pipe")]);
    const applied = run(`apply shop -f ${folder}/pipe`);
    const pipe = await open(join(folder, "pipe"), "w");
    await k("delete configmap a");
    await pipe.writeFile(objects.map((object) => JSON.stringify(object)).join("\n"));
    await pipe.close();
    t.expect((await applied).stdout).toBe("configmap/a created\n1 created, 1 unchanged\n");
  });

  it("fills variables on one cluster, and writes nothing while one is unfilled", async (t) => {
    const { run, k } = await commandScenario();
    const folder = await mkdtemp(join(tmpdir(), "keelson-variables-"));
    t.onTestFinished(() => rm(folder, { recursive: true }));
    await writeFile(`${folder}/values`, "other: {pw: wrong}\nsandbox: {pw: '${keelson.x}'}\n");
    const objects = [configMap("a", { k: "${keelson.pw} ${keelson.cluster} $${keelson.pw}" })];
    const live = () => k("get configmap a -o jsonpath={.data.k}");

    t.expect((await run(`apply shop --variables ${folder}/values`, objects)).code).toBe(0);
    t.expect(await live()).toBe("${keelson.x} sandbox ${keelson.pw}");
    t.expect(await run("apply shop", objects)).toMatchObject({
      code: 2,
      stderr: t.expect.stringContaining("${keelson.pw} is not defined"),
    });
    t.expect(await live()).toBe("${keelson.x} sandbox ${keelson.pw}");
  });

  it("--as acts with that user's and group's rights", async (t) => {
    const { run, k } = await commandScenario();
    await k("create rolebinding team --clusterrole cluster-admin --group team");
    t.expect(await run("apply shop --as ann", [configMap("a")])).toMatchObject({
      code: 2,
      stderr: t.expect.stringContaining(`User "ann" cannot get resource "secrets"`),
    });
    t.expect((await run("apply shop --as ann --as-group team", [configMap("a")])).code).toBe(0);
  });

  it("--adopt takes over what --orphan left", async (t) => {
    const { run, k } = await commandScenario();
    await run("apply shop", [configMap("a")]);
    t.expect((await run("delete shop -y --orphan")).stdout).toBe(
      "configmap/a released\n1 released\n",
    );
    t.expect(await k("get configmap a -o jsonpath={.data}{.metadata.labels}")).toBe('{"k":"v"}');
    t.expect((await run("apply shop", [configMap("a")])).stderr).toContain("--adopt takes it over");
    t.expect((await run("apply shop --adopt", [configMap("a")])).stdout).toMatch(/a adopted/);
  });

  it("--recreate changes an immutable field", async (t) => {
    const { run } = await commandScenario();
    const frozen = (k) => [{ ...configMap("a", { k }), immutable: true }];
    await run("apply shop", frozen("1"));
    t.expect((await run("apply shop", frozen("2"))).stderr).toContain("--recreate deletes and");
    t.expect((await run("apply shop --recreate", frozen("2"))).stdout).toMatch(/a recreated/);
  });

  it("--delete-data lets a claim go, and --no-prune holds even then", async (t) => {
    const { run } = await commandScenario();
    const apply = async (flags) => (await run(`apply shop ${flags}`, [configMap("a")])).stdout;
    await run("apply shop --no-wait", [configMap("a"), claim("data")]);
    t.expect(await apply("--delete-data --no-prune")).toContain("data kept: pruning is off");
    t.expect(await apply("--delete-data")).toContain("data deleted");
  });
});
