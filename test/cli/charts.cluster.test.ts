import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { parseManifests } from "../../src/manifests/parse.js";
import { writeChart } from "../support/charts.js";
import { commandScenario } from "../support/command-scenario.js";
import { commandPath, keelson, spawnNode } from "../support/command.js";
import { configMap, job } from "../support/objects.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

const hook = (name: string, events: string) => `
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ${name}, annotations: {helm.sh/hook: "${events}"}}
`;

const shop = {
  "values.yaml": "mode: plain",
  "templates/all.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: {{ quote .Values.mode }} }
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: open-sesame}
${hook("step", "pre-install,post-install,pre-upgrade")}${hook("bye", "pre-delete")}`,
  "templates/NOTES.txt": "Log in with open-sesame in {{ .Values.mode }} mode",
};

async function folderOf(t: TestContext, chart = shop): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "keelson-cli-"));
  t.onTestFinished(() => rm(folder, { recursive: true }));
  await writeChart(chart, `${folder}/chart`);
  return folder;
}

describe.concurrent("the command", () => {
  it("installs, upgrades, rolls back and deletes a chart, and shows its hooks", async (t) => {
    const { run, k } = await commandScenario();
    const folder = await folderOf(t);
    const chart = `shop --chart ${folder}/chart`;
    const installed = await run(`apply ${chart}`);
    expect(installed.stderr).toContain("Revision 1: shop 1.0.0\n");
    expect(installed.stdout).toMatch(
      /^configmap\/step created \(pre-install hook\)\n(.* created\n){2}configmap\/step created \(post-install hook\)\n2 created; \d hooks?\n$/,
    );
    const again = await run(`apply ${chart}`);
    expect(again.stdout).toBe("2 unchanged\n");
    expect(again.stderr).not.toContain("Revision");

    expect((await run(`diff ${chart} --set mode=fast`)).stdout).toMatch(
      /configmap\/step would be created \(pre-upgrade hook\).*Plan: 1 configured, 1 unchanged; 1 hook\n$/s,
    );
    const upgraded = await run(`apply ${chart} --set mode=fast --no-hooks --message why -o json`);
    expect(JSON.parse(upgraded.stdout)).toMatchObject({ revision: 2, entries: { length: 2 } });

    await rm(`${folder}/chart`, { recursive: true });
    expect(await run("diff shop --revision 1")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("-  mode: fast\n+  mode: plain\n"),
    });
    expect((await run("rollback shop")).stdout).toContain("configmap/settings configured\n");
    expect(await k("get configmap settings -o jsonpath={.data.mode}")).toBe("plain");
    expect((await run("history shop")).stdout).toMatch(
      /^REVISION .*\n1 .*\n2 +20\S+ +sandbox-admin +shop 1.0.0 +Healthy +why\n3 .*\n$/,
    );
    expect((await run("get shop --revision 2 --values")).stdout).toBe("mode: fast\n");
    expect((await run("delete shop --yes --no-hooks")).stdout).not.toContain("bye");
  });

  it("prints masked notes on a terminal, for a new revision only", async (t) => {
    const { run, namespace } = await commandScenario();
    const args = ["apply", "shop", "-n", namespace, "--chart", `${await folderOf(t)}/chart`];
    const terminal = ["--import", "data:text/javascript,process.stdout.isTTY=true"];
    const apply = () => spawnNode([...terminal, commandPath(), ...args], sharedSandbox()).exited;
    expect((await apply()).stdout).toMatch(/\n\nLog in with \*\*\* in plain mode\n$/);
    expect((await apply()).stdout).not.toContain("Log in");
    expect((await run("get shop --notes --show-secrets")).stdout).toContain("open-sesame");
  });

  it("fills each context's variables in values and patches, and checks them first", async (t) => {
    const folder = await folderOf(t);
    const namespaces = { eu: await freshNamespace(), us: await freshNamespace() };
    const config = JSON.parse(await readFile(sharedSandbox().kubeconfig, "utf8"));
    config.contexts = Object.entries(namespaces).map(([name, namespace]) => ({
      name,
      context: { ...config.contexts[0].context, namespace },
    }));
    const kubeconfig = `${folder}/kubeconfig`;
    await writeFile(kubeconfig, JSON.stringify(config));
    await writeFile(`${folder}/values`, "mode: ${keelson.cluster}");
    await writeFile(
      `${folder}/patch`,
      JSON.stringify(configMap("settings", { z: "${keelson.z}" })),
    );
    const run = (line) => keelson(line.split(" "), { kubeconfig, cwd: folder });
    const apply = "apply shop --chart chart --values values --patch patch --variables variables";

    await writeFile(`${folder}/variables`, "eu: {z: a}");
    expect((await run(`${apply} --contexts eu,us`)).stderr).toMatch(/context us: .*not defined/);
    expect((await run("history shop --context eu")).stderr).toContain("there is no set shop");
    await writeFile(`${folder}/variables`, "{eu: {z: a}, us: {z: b}}");
    expect((await run(`${apply} --contexts eu,us`)).stdout).toMatch(/us +done +revision 1: 2 cr/);
    expect((await run("get shop --context us")).stdout).toContain("  mode: us\n  z: b\n");
    expect((await run(`${apply} --context eu`)).stdout).toBe("2 unchanged\n");
  });

  it("says what failed and that a rollback followed, and exits 1", async () => {
    const { run, k } = await commandScenario();
    await run("apply shop", [configMap("a")]);
    const bad = [configMap("a", { k: "bad" }), job("broken", { fail: "error" })];
    const { code, stderr } = await run("apply shop --rollback-on-failure", bad);
    expect(code).toBe(1);
    expect(stderr).toMatch(/Revision 2 failed.*\nRevision 3: .*error: .*broken.*rolled back/is);
    expect(await k("get configmap a -o jsonpath={.data.k}")).toBe("v");
  });

  it("runs tests, and exits 1 if one fails", async () => {
    const { run } = await commandScenario();
    const withTest = (options) => {
      const test = job("check", options);
      test.metadata.annotations = { "helm.sh/hook": "test" };
      return [configMap("a"), test];
    };
    await run("apply shop --hooks", withTest({}));
    expect(await run("test shop")).toMatchObject({
      code: 0,
      stdout: "job.batch/check created (test hook)\n1 test hook passed\n",
    });
    await run("apply shop --hooks", withTest({ fail: "error" }));
    expect((await run("test shop")).code).toBe(1);
  });

  it("gives a revision back exactly, masks Secrets, and keeps a message text", async () => {
    const { run } = await commandScenario();
    const text = "\u200f\x1b[2J";
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "s" } };
    const objects = [
      configMap("a", { control: text, hebrew: "a\u200fb" }),
      { ...secret, stringData: { password: "open-sesame" } },
    ];
    await run(`apply shop --message ${text}\nnext`, objects);
    expect((await run("history shop")).stdout).toMatch(
      / stdin +Healthy +\\u200f\\u001b\[2J\\nnext\n$/,
    );

    const masked = await run("get shop");
    expect(masked.stdout).not.toMatch(/open-sesame|b3Blbi1zZXNhbWU/);
    expect(masked.stdout).not.toContain("\x1b");
    expect(masked.stderr).toContain("--show-secrets");
    const slip = await run("apply shop", masked.stdout);
    expect([slip.code, slip.stderr]).toEqual([2, expect.stringContaining("values are masked")]);
    const { stdout } = await run("get shop --show-secrets");
    expect(parseManifests(stdout)[0].data).toEqual(objects[0].data);
    expect((await run("diff shop", stdout)).code).toBe(0);
    expect((await run("get shop --values")).stderr).toContain("not of a chart");
  });
});
