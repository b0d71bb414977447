import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { shardOf } from "../../../src/controller/shards.js";
import { ahead, anyRequest, isWrite, startLink } from "../../support/link.js";
import { release, threeClusters, until } from "./scenario.js";

const world = threeClusters();

test("a restarted controller resumes a soak, and still knows the good revision", async () => {
  const { create, ship, edit, reaches, values, patch } = await world.stage();
  let controller = await world.start();
  await create({ rollout: { rollback: true } });
  const good = await reaches("RolledOut");
  await edit({ rollout: { soak: "1h" } });
  await ship("${keelson.v}");
  await edit({ template: { variables: { v: "v2" } } });
  const { rollout, revision } = await reaches("Soaking", { wave: "1/3" });
  await controller.kill();

  await edit({ rollout: { soak: "2h" } });
  controller = await world.start();
  await reaches("Soaking", { rollout, revision });
  expect(await values()).toBe("v2 v1 v1");
  await patch("Secret", "c1", { metadata: { annotations: { "variables.keelson.dev/v": "bad" } } });
  await edit({ rollout: { soak: "300ms" } });
  await reaches("RolledBack", { lastGoodRevision: good.revision, wave: "2/3" });
  expect(await values()).toBe("v1 v1 v1");
  await controller.stop();
});

test("a restarted controller keeps the clock of a departure", async () => {
  const { create, edit, label, reaches, values } = await world.stage();
  let controller = await world.start();
  await create({ departure: "Delete", departureDelay: "1h" });
  await reaches("RolledOut");
  await label("c2", { env: null });
  const { rollout } = await reaches("DeparturesPending");
  await controller.kill();

  await edit({ departureDelay: "2h" });
  controller = await world.start();
  await reaches("DeparturesPending", { rollout });
  expect(await values()).toBe("v1 v1 v1");
  await edit({ departureDelay: "1ms" });
  await until(async () => expect(await values()).toBe("v1 v1 -"));
  await controller.stop();
});

test("a controller whose cache lags does not undo another's newer revision", async () => {
  const { namespace, create, ship, reaches, values, label } = await world.stage();
  const link = await startLink(world.account);
  onTestFinished(() => link.close());
  link.intercept(({ path }) => (/\/manifests\?.*watch=/.test(path) ? "stall" : undefined));
  const current = await world.start();
  await create();
  await reaches("RolledOut");
  const lagging = await world.start([], link.kubeconfig);
  await ship("v2");
  await reaches("RolledOut");
  await current.stop();

  // It still holds v1, so it takes v2 for drift each time that it looks.
  const asked = () =>
    link.requests.filter(({ path }) => path.endsWith(`/${namespace}/manifests/shop.c2`)).length;
  const before = asked();
  await label("c2", { touched: "" });
  await until(() => expect(asked()).toBeGreaterThan(before));
  await lagging.stop();
  expect(await values()).toBe("v2 v2 v2");
});

test("the waves pass a cluster that stalls, and the rollout ends only once it has answered", async () => {
  const link = await startLink(world.sandboxes[1]);
  onTestFinished(() => link.close());
  const places = [world.sandboxes[0], link, world.sandboxes[2]];
  const kubeconfigs = await Promise.all(places.map((it) => readFile(it.kubeconfig, "utf8")));
  const { hub, namespace, create, ship, reaches, values } = await world.stage(kubeconfigs);
  const controller = await world.start();
  // First on a new connection, then on one that has worked.
  for (const [change, meanwhile, after] of [
    [create, "v1 - v1", "v1 v1 v1"],
    [() => ship("v2"), "v2 v1 v2", "v2 v2 v2"],
  ]) {
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    const reasonsAtWrites = new Set();
    const manifest = () => hub.get(manifestKind, { namespace, name: "shop.c1" });
    link.intercept(
      ahead(anyRequest, async (request) => {
        await answered;
        if (isWrite(request)) reasonsAtWrites.add((await manifest()).status.conditions[0].reason);
      }),
    );
    await change();
    await reaches("RollingOut", { ready: 2, progressing: 1 });
    expect(await values()).toBe(meanwhile);
    const { status } = await manifest();
    expect(status.conditions[0]).toMatchObject({ reason: "Connecting" });
    answer();
    await reaches("RolledOut", { ready: 3 });
    expect(await values()).toBe(after);
    expect([...reasonsAtWrites]).toEqual(["Progressing"]);
  }
  await controller.stop();
});

/**
 * Links to the three clusters that tell the controllers apart, since each logs in with a token from
 * its own environment. Every write to a member is checked against the lock that its set has then.
 */
async function watchedClusters() {
  const writes = [];
  const lockers = new Map();
  const watch = { writes, onWrite: undefined, kubeconfigs: [], logInAs };
  for (const [at, sandbox] of world.sandboxes.entries()) {
    const link = await startLink(sandbox);
    onTestFinished(() => link.close());
    const config = JSON.parse(await readFile(link.kubeconfig, "utf8"));
    const { token } = config.users[0].user;
    const apiVersion = "client.authentication.k8s.io/v1";
    const exec = { apiVersion, command: "printenv", args: ["LOGIN"], interactiveMode: "Never" };
    config.users[0].user = { exec };
    watch.kubeconfigs.push(JSON.stringify(config));
    link.intercept(async ({ method, path, body, headers }) => {
      const writer = headers.authorization.slice("Bearer ".length);
      headers.authorization = `Bearer ${token}`;
      const lock = /"keelson.dev\/lock-id":"([^"]+)"/.exec(body)?.[1];
      if (lock && !lockers.has(lock)) lockers.set(lock, writer);
      const [, namespace, set] = /namespaces\/([^/]+)\/configmaps\/([^?]+)/.exec(path) ?? [];
      if (!set || method === "GET" || path.includes("dryRun")) return;
      const place = { namespace, name: `keelson.${set}` };
      const { metadata } = await world.clients[at].get("Secret", place);
      const holder = lockers.get(metadata.annotations["keelson.dev/lock-id"]);
      const write = { cluster: `c${at}`, set, writer, holder, value: JSON.parse(body).data.k };
      writes.push(write);
      await watch.onWrite?.(write);
      return "pass";
    });
  }
  /** For the next controller that is started. */
  function logInAs(token) {
    const credential = { apiVersion: "client.authentication.k8s.io/v1", kind: "ExecCredential" };
    vi.stubEnv("LOGIN", JSON.stringify({ ...credential, status: { token } }));
  }
  return watch;
}

test("shards outlive a killed leader and a change in number, with one writer to a set", async () => {
  const watch = await watchedClusters();
  const { namespace, create, ship, reaches, values } = await world.stage(watch.kubeconfigs);
  const start = (shard, name = shard) => {
    watch.logInAs(name);
    return world.start(["--leader-elect", "--shard", shard, "--allow-exec", "printenv"]);
  };
  const shardFor = (name, count) => `${shardOf(`${namespace}/${name}`, count)}/${count}`;
  // The shard to be killed has the second wave's cluster, and runs one of the two rollouts.
  const killedShard = shardFor("c1", 2);
  const candidates = Array.from({ length: 64 }, (_, at) => `fleet${at}`);
  const fleets = ["1/2", "2/2"].map((shard) => candidates.find((it) => shardFor(it, 2) === shard));
  const shipAll = (k) => Promise.all(fleets.map((name) => ship(k, name, name)));
  const converge = async (k) => {
    for (const name of fleets) {
      await reaches("RolledOut", { ready: 3 }, name);
      expect(await values(name)).toBe(`${k} ${k} ${k}`);
    }
  };

  const [first, second] = await Promise.all([start("1/2"), start("2/2")]);
  const [leader, other] = killedShard === "1/2" ? [first, second] : [second, first];
  const standby = await start(killedShard, "standby");
  for (const name of fleets) {
    await create({ template: { source: { inline: [release("v1", name)] } } }, name);
  }
  await converge("v1");
  for (const { cluster, writer } of watch.writes) expect(writer).toBe(shardFor(cluster, 2));

  watch.onWrite = ({ cluster, writer }) =>
    cluster === "c1" && writer === killedShard ? leader.kill() : undefined;
  await shipAll("v2");
  await converge("v2");
  expect((await leader.exited).signal).toBe("SIGKILL");
  expect(standby.stdout()).toContain("reconciling");

  // As in a real change, the old shards run beside the new ones for a while.
  const three = await Promise.all(["1/3", "2/3", "3/3"].map((shard) => start(shard)));
  await shipAll("v3");
  await converge("v3");
  await Promise.all([other.stop(), standby.stop()]);
  await shipAll("v4");
  await converge("v4");

  const last = watch.writes.filter(({ value }) => value === "v4");
  expect(last.map(({ writer }) => writer)).toEqual(last.map(({ cluster }) => shardFor(cluster, 3)));
  expect(last).toHaveLength(6);
  expect(watch.writes.filter(({ writer, holder }) => writer !== holder)).toEqual([]);
  for (const name of fleets) {
    const own = watch.writes.filter(({ set }) => set === name);
    const order = own.map(({ value, cluster }) => `${value} ${cluster}`);
    expect(order).toEqual(order.toSorted());
  }
  await Promise.all(three.map((controller) => controller.stop()));
}, 180_000);
