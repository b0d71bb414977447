import { describe, it } from "vitest";
import { spawnKeelson } from "../support/command.js";
import { isWrite } from "../support/link.js";
import { annotated, configMap, namespaceObject, widget, widgetCrd } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, eventually, scenario } from "../support/scenario.js";

const edited = { labels: { edited: "yes" } };
const storesInventory = (request) => isWrite(request) && request.body.includes('"inventory":');

/**
 * Applies `items` with the real command. Each of `meddlings` gets in ahead of one write to `path`.
 * The next write there goes through, and the command is killed before it can record that.
 */
async function killedAfter(
  t,
  s,
  items,
  path,
  meddlings,
  { flags = [], otherwise = () => {} } = {},
) {
  const victim = spawnKeelson(["apply", "shop", "-n", s.namespace, "-f", "-", ...flags], {
    kubeconfig: s.link.kubeconfig,
    input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
  let writes = 0;
  s.link.intercept(async (request) => {
    if (isWrite(request) && request.path.includes(path))
      return void (await meddlings[writes++]?.());
    if (writes <= meddlings.length || !storesInventory(request)) return otherwise(request, writes);
    victim.process.kill("SIGKILL");
    return "stall";
  });
  t.expect(await victim.exited).toMatchObject({ signal: "SIGKILL" });
  s.link.intercept();
}

/** What a run without the object `name` does with it. */
async function fateOf({ set }, name, staying = [configMap("next")]) {
  const { entries } = await set.apply(staying);
  const entry = entries.find((it) => it.name === name);
  return [entry?.action, entry?.reason].join(" ").trim();
}

describe.concurrent("a member that changed behind the plan of a killed run", () => {
  async function withMember(t) {
    const s = await scenario(t);
    await s.set.apply([configMap("m")]);
    const remove = () => s.admin.client.delete("ConfigMap", { namespace: s.namespace, name: "m" });
    return { s, remove, input: [configMap("m", { k: "new" })] };
  }

  it("is pruned when the run made it anew", async (t) => {
    const { s, remove, input } = await withMember(t);
    await killedAfter(t, s, input, "configmaps", [remove]);
    t.expect(await fateOf(s, "m")).toBe("deleted");
  });

  it("is pruned when the run adopted its replacement", async (t) => {
    const { s, remove, input } = await withMember(t);
    const replace = () => remove().then(() => s.outside([configMap("m")]));
    await killedAfter(t, s, input, "configmaps", [replace], { flags: ["--adopt"] });
    t.expect(await fateOf(s, "m")).toBe("deleted");
  });

  it("is pruned when the run made it anew after failing to read it", async (t) => {
    const { s, remove, input } = await withMember(t);
    const message = 'conversion webhook for x failed: Post "https://x.x.svc": connection refused';
    const refusals = [{ status: 500, body: { kind: "Status", code: 500, message } }];
    const otherwise = ({ method, path }, writes) =>
      writes > 0 && method === "GET" && path.includes("configmaps/m") ? refusals.pop() : undefined;
    await killedAfter(t, s, input, "configmaps", [remove], { otherwise });
    t.expect(refusals).toEqual([]);
    t.expect(await fateOf(s, "m")).toBe("deleted");
  });

  it("is pruned when the run made it instead of skipping it", async (t) => {
    const [s, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
    await s.set.apply([widgetCrd(group)]);
    const [crd, instance] = [
      widgetCrd(group, { subresources: { status: {} } }),
      widget(group, "w"),
    ];
    await s.outside([instance]);
    await s.tamper(instance, "w", { metadata: annotated({ "keelson.dev/apply": "skip" }) });
    const otherwise = async (request) => {
      if (isWrite(request) && request.path.includes("customresourcedefinitions"))
        await s.admin.client.delete(instance, { namespace: s.namespace, name: "w" });
    };
    await killedAfter(t, s, [crd, instance], "/widgets/w", [], { otherwise });
    t.expect(await fateOf(s, "w", [crd])).toBe("deleted");
  });
});

describe.concurrent("a Namespace that changed behind the plan of a killed run", () => {
  async function withNamespace(t) {
    const [s, name] = [await scenario(t), uniqueName("ns")];
    const remove = async () => {
      await s.admin.client.delete("Namespace", { name });
      await eventually(async () =>
        t.expect(await s.admin.client.find("Namespace", { name })).toBeUndefined(),
      );
    };
    const run = (meddlings, options?) =>
      killedAfter(t, s, [namespaceObject(name, edited)], `/${name}`, meddlings, options);
    return { s, name, remove, run, makeForeign: () => s.outside([namespaceObject(name)]) };
  }

  it("is released when someone else replaced ours", async (t) => {
    const { s, name, remove, run, makeForeign } = await withNamespace(t);
    await s.set.apply([namespaceObject(name)]);
    await run([() => remove().then(makeForeign)]);
    t.expect(await fateOf(s, name)).toBe("released NotCreated");
  });

  it("is released when someone else made it first", async (t) => {
    const { s, name, run, makeForeign } = await withNamespace(t);
    await run([makeForeign]);
    t.expect(await fateOf(s, name)).toBe("released NotCreated");
  });

  it("is released when it vanished, and someone else made it anew first", async (t) => {
    const { s, name, remove, run, makeForeign } = await withNamespace(t);
    await makeForeign();
    await s.set.apply([namespaceObject(name)]);
    await run([remove, makeForeign]);
    t.expect(await fateOf(s, name)).toBe("released NotCreated");
  });

  it("is pruned when the run made it instead of adopting it", async (t) => {
    const { s, name, remove, run, makeForeign } = await withNamespace(t);
    await makeForeign();
    await run([remove], { flags: ["--adopt"] });
    t.expect(await fateOf(s, name)).toBe("deleted");
  });
});

it("stores the inventory for many vanished members together", async (t) => {
  const s = await scenario(t);
  const maps = (k) => Array.from({ length: 40 }, (_, n) => configMap(`m-${n}`, { k }));
  await s.set.apply(maps("old"));
  const before = s.link.requests.length;
  let removed;
  s.link.intercept(async (request) => {
    if (!isWrite(request) || !request.path.includes("configmaps")) return;
    await (removed ??= s.admin.manager.delete(maps("old"), { namespace: s.namespace }));
  });
  const changes = await s.set.apply(maps("new"), { concurrency: 40 });
  t.expect(new Set(Object.values(actions(changes)))).toEqual(new Set(["created"]));
  t.expect(s.link.requests.slice(before).filter(storesInventory).length).toBeLessThan(40);
});
