import { join } from "node:path";
import { expect, it } from "vitest";
import { connect, project, savedPlan } from "../../src/index.js";
import { readPlanFile, writePlanFile } from "../../src/sets/saved-plan/plan-file.js";
import { keelson } from "../support/command.js";
import { scratchFolder } from "../support/files.js";
import { sharedSandbox } from "../support/sandbox.js";

const { kubeconfig } = sharedSandbox();

/** A copy of a stored plan that differs only in being for this cluster. */
async function forThisCluster(t, name, kind, planKey = undefined) {
  const cluster = await connect({ kubeconfig });
  t.onTestFinished(() => cluster.close());
  const { metadata } = await cluster.client.get("Namespace", { name: "kube-system" });
  const plan = await readPlanFile(join(import.meta.dirname, "plan-1", name), kind, planKey);
  for (const set of (plan.clusters?.[0] ?? plan).sets) set.cluster.kubeSystem = metadata.uid;
  const path = join(await scratchFolder(t), name);
  await writePlanFile(path, plan, [], planKey);
  return { cluster, path };
}

it("applies a set's plan of format 1", async (t) => {
  const { cluster, path } = await forThisCluster(t, "set.plan", "Set");
  const namespace = "stored-set-plan";
  await cluster.objectSet("shop", { namespace }).apply(savedPlan(path));
  const live = await cluster.client.get("ConfigMap", { namespace, name: "settings" });
  expect(live.data).toEqual({ mode: "stored" });
});

it("applies a plan of format 1 for a list of contexts", async (t) => {
  const { cluster, path } = await forThisCluster(t, "contexts.plan", "Set");
  const { code, stderr } = await keelson(["apply", "shop", "--plan", path], { kubeconfig });
  expect(code, stderr).toBe(0);
  const place = { namespace: "stored-contexts-plan", name: "settings" };
  expect((await cluster.client.get("ConfigMap", place)).data).toEqual({ on: "sandbox" });
});

it("applies a project's encrypted plan of format 1", async (t) => {
  const planKey = "public example";
  const { cluster, path } = await forThisCluster(t, "project.plan", "Project", planKey);
  const { clusters } = await project(undefined, { kubeconfig }).apply({ plan: path, planKey });
  expect(clusters[0].sets.map(({ entries }) => entries.map(({ name }) => name).sort())).toEqual([
    ["db", "hook"],
    ["settings"],
  ]);
  const live = await cluster.client.get("Secret", { namespace: "stored-project-plan", name: "db" });
  expect(live.data).toEqual({ password: btoa("stored-password") });
});
