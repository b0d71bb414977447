import { readFile } from "node:fs/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { connect } from "../../src/index.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";
import { failure } from "../support/scenario.js";

/** Exports as @kubernetes/client-node does: a context repeats its name, and TLS has its flag. */
class KubeConfig {
  constructor(
    private file,
    private namespace,
  ) {}

  exportConfig() {
    const { clusters, users, contexts } = structuredClone(this.file);
    clusters[0].cluster["insecure-skip-tls-verify"] = false;
    Object.assign(contexts[0].context, { name: contexts[0].name, namespace: this.namespace });
    return JSON.stringify({ ...this.file, clusters, users, contexts, preferences: {} });
  }
}

it("works through a KubeConfig of @kubernetes/client-node, in its namespace", async () => {
  const namespace = await freshNamespace();
  const file = JSON.parse(await readFile(sharedSandbox().kubeconfig, "utf8"));
  const cluster = await connect({ kubeconfig: new KubeConfig(file, namespace) });
  const settings = { kind: "ConfigMap", metadata: { name: "settings" } };
  const { entries } = await cluster.objectSet("shop").apply([settings]);
  await cluster.close();
  expect(entries).toMatchObject([{ namespace, name: "settings", action: "created" }]);
});

it("heeds a signal that has fired", async () => {
  const error = await failure(connect({ ...sharedSandbox(), signal: AbortSignal.abort() }));
  expect(error.code).toBe("Aborted");
});

it.each([
  ["a context's name", "staging", "InvalidInput"],
  ["a KubeConfig", new KubeConfig({}, "team-a"), "InvalidInput"],
  ["a parsed kubeconfig", { kubeconfig: { clusters: [] } }, "InvalidConfig"],
  ["a null kubeconfig", { kubeconfig: null }, "InvalidConfig"],
])("refuses %s, and does not fall back to the current context", async (_, options, code) => {
  vi.stubEnv("KUBECONFIG", sharedSandbox().kubeconfig);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await failure(connect(options))).toMatchObject({ code });
});

it("says what a set and an edit take, when given something else", async () => {
  const cluster = await connect(sharedSandbox());
  expect(() => cluster.objectSet("shop", "team-a")).toThrow("{ namespace }");
  for (const [target, change] of [
    [undefined, () => {}],
    [{ kind: "Namespace", name: "default" }, () => {}],
    [{ kind: "Namespace", metadata: { name: "default" } }, undefined],
  ]) {
    await expect(cluster.applier.apply(target, change)).rejects.toThrow("an edit takes");
  }
  await cluster.close();
});
