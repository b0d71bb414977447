import { describe, it } from "vitest";
import { deadWebhook, inTurn, isWrite, outage } from "../support/link.js";
import {
  annotated,
  claim,
  configMap,
  namespaceObject,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, eventually, failure, scenario } from "../support/scenario.js";

const keep = annotated({ "keelson.dev/prune": "keep" });
const next = configMap("next");

/** Meets the writes to `path` with one fault or action each, and then lets them pass. */
function onWrites({ link }, path, ...steps) {
  link.intercept(...inTurn((request) => isWrite(request) && request.path.includes(path), ...steps));
}

/** Fails the requests for `path` until the next write. */
function failWhilePlanning(link, path, answer = deadWebhook) {
  const before = link.writes().length;
  link.intercept((request) =>
    link.writes().length === before && request.path.includes(path) ? answer : undefined,
  );
}

const actionsIn = ({ entries }) => entries.map(({ action }) => action);

describe.concurrent("what cannot be checked for a moment", () => {
  it.for([
    ["configmaps/m-", deadWebhook, "failed"],
    ["persistentvolumeclaims", outage, "failed"],
    ["persistentvolumeclaims", deadWebhook, "kept"],
  ])("is not pruned past the limit: %s, case %$", async ([path, answer, action], t) => {
    const { set, link } = await scenario(t);
    await set.apply(Array.from({ length: 11 }, (_, n) => configMap(`m-${n}`)));
    failWhilePlanning(link, path, answer);
    const applying = set.apply([next]);
    const changes = action === "kept" ? await applying : (await failure(applying)).changes;
    t.expect(actionsIn(changes)).toEqual(["created", ...Array(11).fill(action)]);
    t.expect((await failure(set.apply([next]))).message).toMatch(/would delete 11 of/);
  });

  it("keeps what is deleted after it, such as its operator", async (t) => {
    const [{ set, link, live }, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
    await set.apply([widgetCrd(group), configMap("operator"), widget(group, "w")]);
    failWhilePlanning(link, `/apis/${group}/v1/`);
    const error = await failure(set.apply([next], { maxDeletes: 1 }));
    t.expect(error).toMatchObject({ retryable: true, message: t.expect.stringMatching(/Widget/) });
    t.expect(await live("ConfigMap", "operator")).toBeDefined();
  });

  it("keeps its operator when the outage comes at its own turn", async (t) => {
    const [{ set, link, live }, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
    const crd = widgetCrd(group);
    await set.apply([crd, configMap("operator"), widget(group, "w")]);
    const before = link.writes().length;
    link.intercept(({ path }) => {
      if (link.writes().length === before) return undefined;
      if (path.includes("configmaps/operator")) link.intercept();
      return path.includes("persistentvolumeclaims") ? outage : undefined;
    });
    const { changes } = await failure(set.apply([crd]));
    t.expect(actions(changes)).toMatchObject({ "Widget/w": "failed" });
    t.expect(await live("ConfigMap", "operator")).toBeDefined();
    link.intercept();
    t.expect(actionsIn(await set.apply([crd]))).toEqual(["unchanged", "deleted", "deleted"]);
  });

  it("counts with the Namespace that only it holds back", async (t) => {
    const [{ set, link }, namespace] = [await scenario(t), uniqueName("ns")];
    await set.apply([namespaceObject(namespace), configMap("m", undefined, { namespace })]);
    failWhilePlanning(link, `${namespace}/configmaps`);
    const { changes } = await failure(set.apply([next], { maxDeletes: 1 }));
    t.expect(actionsIn(changes)).toEqual(["created", "failed", "kept"]);
  });

  it("is only kept by the deletion of a set when a webhook is the cause", async (t) => {
    const { set, link } = await scenario(t);
    await set.apply([configMap("m")]);
    link.intercept(({ path }) =>
      path.includes("persistentvolumeclaims") ? deadWebhook : undefined,
    );
    t.expect((await set.delete()).entries).toMatchObject([
      { action: "kept", reason: "Unverified" },
    ]);
  });

  it("fails the deletion of a set, which the next run finishes", async (t) => {
    const { set, link } = await scenario(t);
    await set.apply([configMap("m")]);
    const before = link.writes().length;
    link.intercept(({ path }) =>
      link.writes().length > before && path.includes("persistentvolumeclaims") ? outage : undefined,
    );
    const { changes } = await failure(set.delete());
    t.expect(changes.entries).toMatchObject([{ action: "failed", reason: "Unverified" }]);
    link.intercept();
    t.expect(actions(await set.delete())).toEqual({ "ConfigMap/m": "deleted" });
  });
});

it.concurrent("keeps the order of deletion that a kept member gives to the others", async (t) => {
  const { set, link, namespace } = await scenario(t);
  const after = (kind, name) =>
    annotated({ "config.kubernetes.io/depends-on": `/namespaces/${namespace}/${kind}/${name}` });
  const chain = [
    configMap("base"),
    configMap("operator", undefined, after("ConfigMap", "base")),
    claim("data", after("ConfigMap", "operator")),
    configMap("user", undefined, after("PersistentVolumeClaim", "data")),
  ];
  await set.apply(chain);
  await set.apply([next], { maxDeletes: 3 });
  const deletes = link.writes().filter(({ method }) => method === "DELETE");
  t.expect(deletes.map(({ path }) => /configmaps\/(\w+)/.exec(path)[1])).toEqual([
    "user",
    "operator",
    "base",
  ]);
});

describe.concurrent("what can never be checked", () => {
  it("holds up no other deletion that fits the limit, and the plan says so", async (t) => {
    const [{ set, link }, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
    const crd = widgetCrd(group);
    await set.apply([crd, configMap("m"), widget(group, "w")]);
    const forbidden = { status: 403, body: { kind: "Status", code: 403, reason: "Forbidden" } };
    link.intercept(({ path }) => (path.includes("persistentvolumeclaims") ? forbidden : undefined));
    const planned = actions(await set.plan([crd], { maxDeletes: 1 }));
    t.expect(planned).toMatchObject({ "Widget/w": "kept", "ConfigMap/m": "deleted" });
    t.expect(actions(await set.apply([crd], { maxDeletes: 1 }))).toEqual(planned);
  });
});

describe.concurrent("an object that comes to own a claim during the run", () => {
  const sealed = (k) => ({ ...configMap("owner", { k }), immutable: true });

  async function withOwner(t) {
    const s = await scenario(t);
    await s.set.apply([sealed("1"), next]);
    const { uid } = (await s.live("ConfigMap", "owner")).metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
    const gainClaim = async () =>
      void (await s.admin.client.create(
        claim("data", { namespace: s.namespace, ownerReferences }),
      ));
    return { s, uid, gainClaim };
  }

  it("is not recreated", async (t) => {
    const { s, uid, gainClaim } = await withOwner(t);
    onWrites(s, "secrets", gainClaim);
    const error = await failure(s.set.apply([sealed("2"), next], { recreate: true }));
    t.expect(error.message).toContain("to recreate it anyway, pass --delete-data");
    t.expect((await s.live("ConfigMap", "owner")).metadata.uid).toBe(uid);
  });

  it("is not pruned when the delete has to be tried again", async (t) => {
    const { s, gainClaim } = await withOwner(t);
    const touch = () => s.tamper("ConfigMap", "owner", { metadata: { labels: { touched: "" } } });
    onWrites(s, "configmaps/owner", () => touch().then(gainClaim));
    const { entries } = await s.set.apply([next]);
    t.expect(entries.at(-1)).toMatchObject({ name: "owner", action: "kept", reason: "OwnsData" });
  });
});

describe.concurrent("an object that is to be kept", () => {
  it("spares its Namespace when the answer to its release is lost", async (t) => {
    const [s, namespace] = [await scenario(t), uniqueName("ns")];
    const precious = configMap("precious", undefined, { namespace, ...keep });
    await s.set.apply([next, namespaceObject(namespace), precious]);
    onWrites(s, "precious", "lose-answer");
    t.expect(actions(await s.set.apply([next], { deleteData: true }))).toMatchObject({
      "ConfigMap/precious": "released",
      [`Namespace/${namespace}`]: "kept",
    });
  });

  it.for([false, true])(
    "spares its CRD when a second run finishes the deletion, with deleteData %s",
    async (deleteData, t) => {
      const [s, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
      await s.set.apply([widgetCrd(group), widget(group, "w", keep), configMap("m")]);
      onWrites(s, "configmaps/m", { status: 403 });
      t.expect(await failure(s.set.delete({ deleteData }))).toMatchObject({
        code: "ObjectsFailed",
        message: t.expect.stringMatching(/ConfigMap\/.*\/m: .*403/),
      });
      t.expect(actions(await s.set.delete({ deleteData }))).toEqual({
        "Widget/w": "released",
        "ConfigMap/m": "deleted",
        [`CustomResourceDefinition/widgets.${group}`]: "kept",
      });
    },
  );
});

describe.concurrent("a Namespace whose write loses its answer", () => {
  it("is still ours when the run made it anew", async (t) => {
    const [s, name] = [await scenario(t), uniqueName("ns")];
    await s.set.apply([namespaceObject(name)]);
    const remove = async () => {
      await s.admin.client.delete("Namespace", { name });
      await eventually(async () =>
        t.expect(await s.admin.client.find("Namespace", { name })).toBeUndefined(),
      );
    };
    onWrites(s, `/${name}`, remove, "lose-answer");
    await s.set.apply([namespaceObject(name, { labels: { edited: "yes" } })]);
    t.expect(actions(await s.set.apply([next]))[`Namespace/${name}`]).toBe("deleted");
  });

  it("is not ours when someone else made it first", async (t) => {
    const [s, name] = [await scenario(t), uniqueName("ns")];
    const makeForeign = async () => void (await s.outside([namespaceObject(name)]));
    onWrites(s, `/${name}`, makeForeign, "lose-answer");
    await s.set.apply([namespaceObject(name, annotated({ "keelson.dev/apply": "once" }))]);
    t.expect(actions(await s.set.apply([next]))[`Namespace/${name}`]).toBe("released");
  });
});
