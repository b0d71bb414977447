import { describe, it } from "vitest";
import { spawnKeelson } from "../support/command.js";
import { ahead, deadWebhook, inTurn, isWrite } from "../support/link.js";
import { annotated, configMap, namespaceObject, widget, widgetCrd } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, eventually, scenario } from "../support/scenario.js";

const edited = { labels: { edited: "yes" } };
const storesInventory = (request) => isWrite(request) && request.body.includes('"inventory":');

/**
 * Applies `items` with the real command. Each of `edits` gets in ahead of one write to `path`.
 * The next write there goes through, and the command is killed before it can record that.
 */
async function killedAfter(t, s, items, path, edits, { flags = [], hooks = [] } = {}) {
  const command = spawnKeelson(["apply", "shop", "-n", s.namespace, "-f", "-", ...flags], {
    kubeconfig: s.link.kubeconfig,
    input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
  let written = false;
  const isTarget = (request) => isWrite(request) && request.path.includes(path);
  const kill = (request) => {
    if (!written || !storesInventory(request)) return;
    command.process.kill("SIGKILL");
    return "stall";
  };
  s.link.intercept(...inTurn(isTarget, ...edits, () => (written = true)), kill, ...hooks);
  t.expect(await command.exited).toMatchObject({ signal: "SIGKILL" });
  s.link.intercept();
}

/** What a run without the object `name` does with it. */
async function outcomeFor({ set }, name, staying = [configMap("next")]) {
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
    t.expect(await outcomeFor(s, "m")).toBe("deleted");
  });

  it("is pruned when the run adopted its replacement", async (t) => {
    const { s, remove, input } = await withMember(t);
    const replace = () => remove().then(() => s.outside([configMap("m")]));
    await killedAfter(t, s, input, "configmaps", [replace], { flags: ["--adopt"] });
    t.expect(await outcomeFor(s, "m")).toBe("deleted");
  });

  it("is pruned when the run made it anew after failing to read it", async (t) => {
    const { s, remove, input } = await withMember(t);
    let removed = false;
    const readsMember = ({ method, path }) =>
      removed && method === "GET" && path.includes("configmaps/m");
    const edits = [() => remove().then(() => (removed = true))];
    await killedAfter(t, s, input, "configmaps", edits, {
      hooks: inTurn(readsMember, deadWebhook),
    });
    t.expect(await outcomeFor(s, "m")).toBe("deleted");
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
    const writesCrd = (request) =>
      isWrite(request) && request.path.includes("customresourcedefinitions");
    const remove = () => s.admin.client.delete(instance, { namespace: s.namespace, name: "w" });
    await killedAfter(t, s, [crd, instance], "/widgets/w", [], {
      hooks: [ahead(writesCrd, remove)],
    });
    t.expect(await outcomeFor(s, "w", [crd])).toBe("deleted");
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
    const run = (edits, options?) =>
      killedAfter(t, s, [namespaceObject(name, edited)], `/${name}`, edits, options);
    return { s, name, remove, run, makeForeign: () => s.outside([namespaceObject(name)]) };
  }

  it("is released when someone else replaced ours", async (t) => {
    const { s, name, remove, run, makeForeign } = await withNamespace(t);
    await s.set.apply([namespaceObject(name)]);
    await run([() => remove().then(makeForeign)]);
    t.expect(await outcomeFor(s, name)).toBe("released NotCreated");
  });

  it("is released when someone else made it first", async (t) => {
    const { s, name, run, makeForeign } = await withNamespace(t);
    await run([makeForeign]);
    t.expect(await outcomeFor(s, name)).toBe("released NotCreated");
  });

  it("is released when it vanished, and someone else made it anew first", async (t) => {
    const { s, name, remove, run, makeForeign } = await withNamespace(t);
    await makeForeign();
    await s.set.apply([namespaceObject(name)]);
    await run([remove, makeForeign]);
    t.expect(await outcomeFor(s, name)).toBe("released NotCreated");
  });

  it("is pruned when the run made it instead of adopting it", async (t) => {
    const { s, name, remove, run, makeForeign } = await withNamespace(t);
    await makeForeign();
    await run([remove], { flags: ["--adopt"] });
    t.expect(await outcomeFor(s, name)).toBe("deleted");
  });
});

it("stores the inventory for many vanished members together", async (t) => {
  const s = await scenario(t);
  const maps = (k) => Array.from({ length: 40 }, (_, n) => configMap(`m-${n}`, { k }));
  await s.set.apply(maps("old"));
  const before = s.link.requests.length;
  let removed;
  s.link.intercept(
    ahead(
      (request) => isWrite(request) && request.path.includes("configmaps"),
      () => (removed ??= s.admin.manager.delete(maps("old"), { namespace: s.namespace })),
    ),
  );
  const changes = await s.set.apply(maps("new"), { concurrency: 40 });
  t.expect(new Set(Object.values(actions(changes)))).toEqual(new Set(["created"]));
  t.expect(s.link.requests.slice(before).filter(storesInventory).length).toBeLessThan(40);
});
