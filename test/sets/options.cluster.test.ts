// A slip in the options, which only TypeScript would catch, is refused before any write.
import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { claim, configMap } from "../support/objects.js";
import { sharedSandbox } from "../support/sandbox.js";
import { actions, failure, scenario } from "../support/scenario.js";

const objects = [claim("data"), configMap("a"), configMap("b")];
const fewer = objects.slice(0, 2);

describe.concurrent("a run's options", () => {
  it.for([
    ['deleteData must be true or false, not "false"', (s) => s.set.delete({ deleteData: "false" })],
    ['prune must be true or false, not "false"', (s) => s.set.apply(fewer, { prune: "false" })],
    ['conflicts must be "take" or "fail"', (s) => s.set.apply(fewer, { conflicts: "Fail" })],
    ["no option dryRun", (s) => s.set.apply(fewer, { dryRun: true })],
    ["no option noPrune", (s) => s.set.apply(fewer, { noPrune: true })],
    ["no option namespace", (s) => s.set.plan(fewer, { namespace: "other" })],
    ["no option dryrun", (s) => s.set.delete({ dryrun: true })],
    ["no option dryRun", (s) => s.cluster.manager.apply(fewer, { ...s.where, dryRun: true })],
    ["no option dryRun", (s) => s.cluster.manager.delete(objects, { ...s.where, dryRun: true })],
    ["no option orphan", (s) => s.cluster.manager.delete(objects, { ...s.where, orphan: true })],
    ["no option ns", async (s) => s.cluster.objectSet("shop", { ns: "other" })],
    [
      "no option dryRun",
      (s) =>
        s.cluster.applier.apply(configMap("a", {}, s.where), (it) => void (it.data.k = "x"), {
          dryRun: true,
        }),
    ],
    ["no option contxt", () => connect({ kubeconfig: sharedSandbox().kubeconfig, contxt: "x" })],
  ])("are refused: %s", async ([message, call], t) => {
    const scene = await scenario(t);
    await scene.set.apply(objects, { wait: false });
    const error = await failure(call({ ...scene, where: { namespace: scene.namespace } }));
    t.expect(error.code).toBe("InvalidInput");
    t.expect(error.message).toContain(message);
    const { entries } = await scene.set.plan(objects);
    t.expect(entries.map(({ action }) => action)).toEqual(Array(3).fill("unchanged"));
  });

  it("may be shared by apply, plan and delete, and may be unset", async (t) => {
    const { set } = await scenario(t);
    const options = { wait: false, prune: true, createNamespace: true, adopt: undefined };
    await set.apply(objects, { ...options, dryRun: undefined });
    await set.plan(objects, options);
    t.expect(actions(await set.delete(options))["ConfigMap/a"]).toBe("deleted");
  });
});
