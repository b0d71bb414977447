import { describe, it } from "vitest";
import { annotated, configMap, widget } from "../../support/objects.js";
import { failure, outcomes, scenario } from "../../support/scenario.js";

const hook = (name, events, key = "helm.sh/hook") =>
  configMap(name, undefined, annotated({ [key]: events }));
const argo = "argocd.argoproj.io/hook";

describe.concurrent("hooks in plain input", () => {
  it("are members only if they are for an install or upgrade", async (t) => {
    const { set, members, link } = await scenario(t);
    const applied = [
      hook("a", "pre-install"),
      hook("b", "post-upgrade, post-rollback"),
      hook("c", "PreSync", argo),
    ];
    const leftOut = [
      ...["test", "test-success", "pre-delete", "post-delete, pre-rollback"].map((it, n) =>
        hook(`helm-${n}`, it),
      ),
      ...["PreDelete", "PostDelete,SyncFail", "Skip"].map((it, n) => hook(`argo-${n}`, it, argo)),
      widget("unserved.example.com", "w", annotated({ "helm.sh/hook": "test" })),
    ];
    const input = [...leftOut, ...applied];
    const [plan, changes] = [await set.plan(input), await set.apply(input)];
    t.expect(outcomes(plan)).toEqual(outcomes(changes));
    t.expect(changes.entries.filter(({ reason }) => reason === "Hook")).toMatchObject(
      leftOut.map(({ metadata: { name } }) => ({ name, action: "skipped" })),
    );
    t.expect(await members()).toEqual(["ConfigMap/a", "ConfigMap/b", "ConfigMap/c"]);

    link.requests.length = 0;
    t.expect(Object.values(outcomes(await set.apply(input)))).toEqual(
      leftOut.map(() => "skipped Hook"),
    );
    t.expect(link.writes()).toEqual([]);
  });

  it("are released, and not deleted, if they were members", async (t) => {
    const { set, live, members } = await scenario(t);
    await set.apply([configMap("app"), configMap("cleanup")]);
    const input = [configMap("app"), hook("cleanup", "pre-delete")];
    t.expect(outcomes(await set.plan(input))).toEqual({ "ConfigMap/cleanup": "released Hook" });
    t.expect(outcomes(await set.apply(input))).toEqual({ "ConfigMap/cleanup": "released Hook" });
    t.expect((await live("ConfigMap", "cleanup")).metadata.labels).toBeUndefined();
    t.expect(await members()).toEqual(["ConfigMap/app"]);
  });

  it("may share a member's name, but are no input by themselves", async (t) => {
    const { set } = await scenario(t);
    t.expect(outcomes(await set.apply([configMap("m"), hook("m", "test")]))).toEqual({
      "ConfigMap/m": "created",
    });
    t.expect((await failure(set.apply([hook("m", "test")]))).message).toContain(
      "only test, delete",
    );
  });
});
