import { once } from "node:events";
import { createServer } from "node:net";
import { beforeAll, describe, expect, it } from "vitest";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { steerFleet } from "../../../src/controller/fleet/steering/actions.js";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { keelson, spawnKeelson } from "../../support/command.js";
import { completionLimit, holding } from "../../support/deadline.js";
import { startLink } from "../../support/link.js";
import { release, threeClusters, until } from "./scenario.js";

const world = threeClusters();
let controller;
beforeAll(async () => {
  controller = await world.start();
});

const stages = [
  { name: "canary", clusters: { matchLabels: { ring: "0" } } },
  { name: "prod", clusters: {}, waves: [1], approval: "Manual" },
];
const forever = [{ from: "2000-01-01T00:00:00Z", to: "2999-01-01T00:00:00Z" }];
const variable = { source: { inline: [release("${keelson.v}")] }, variables: { v: "v1" } };

/** A Fleet whose first revision is rolled out, with c2 in ring 0. */
async function rolledOut(spec = {}) {
  const staged = await world.stage();
  const { hub, namespace, patch } = staged;
  await staged.label("c2", { ring: "0" });
  await staged.create(spec);
  const { kubeconfig } = world.sandboxes[0];
  const signal = new AbortController().signal;
  return {
    ...staged,
    first: (await staged.reaches("RolledOut")).revision,
    command: (...args) => keelson(["fleet", ...args, "-n", namespace], { kubeconfig }),
    async complete(words) {
      const line = `keelson fleet ${words.replace(" ", ` -n ${namespace} `)}`;
      const env = holding(completionLimit);
      const { stdout } = await keelson(["__complete", line], { kubeconfig, env });
      return stdout.match(/(?<=\n)[^\t\n]+/g);
    },
    watch: () => spawnKeelson(["fleet", "status", "shop", "-w", "-n", namespace], { kubeconfig }),
    steer: (action, more = {}) =>
      steerFleet(hub, { namespace, name: "shop", action, signal, ...more }),
    manifest: (cluster) => hub.get(manifestKind, { namespace, name: `shop.${cluster}` }),
    setVariable: (name, v) =>
      patch("Secret", name, { metadata: { annotations: { "variables.keelson.dev/v": v } } }),
    hasValues: (expected) => until(async () => expect(await staged.values()).toBe(expected)),
    tamper: (at) =>
      world.clients[at].patch("ConfigMap", { namespace, name: "app", patch: { data: { k: "x" } } }),
  };
}

const eventsOf = ({ history }) =>
  history
    .at(-1)
    .events.map(({ type }) => type)
    .join(" ");

describe.concurrent("a Fleet", () => {
  it("holds a stage until its revision is approved, and no other revision", async () => {
    const { edit, ship, reaches, values, command, watch, first, manifest } = await rolledOut();
    await edit({ rollout: { stages } });
    await reaches("RolledOut", { revision: first });
    await ship("v2");
    const { revision: second } = await reaches("AwaitingApproval");
    const status = await command("status", "shop");
    expect(status.code).toBe(1);
    expect(status.stdout).toContain(`revision ${second} awaits approval for stage prod`);
    expect(status.stdout).toMatch(
      new RegExp(`2 +waiting +prod +${first} +inline +c0, c1\n1 +ready +canary +${second}`),
    );

    await ship("v3");
    const { revision: third } = await reaches("AwaitingApproval");
    const late = await command("promote", "shop", "--revision", second);
    expect([late.code, late.stderr]).toEqual([2, expect.stringContaining(`is ${third}, and not`)]);
    expect(await values()).toBe("v1 v1 v3");

    const watching = watch();
    await until(() => expect(watching.stderr()).toContain("awaits approval"));
    expect((await command("promote", "shop")).stdout).toContain(
      `${third} (inline) may enter stage prod`,
    );
    expect(await watching.exited).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("3 ready"),
    });
    expect(await values()).toBe("v3 v3 v3");
    expect(eventsOf(await reaches("RolledOut"))).toBe(
      "Started AwaitingApproval Approved RolledOut",
    );
    const again = await command("promote", "shop", "--revision", third, "--stage", "prod");
    expect(again.code).toBe(0);
    expect((await manifest("c0")).status).toMatchObject({
      revision: third,
      sourceRevision: expect.stringMatching(/^sha256:/),
    });

    await ship("v4");
    const held = await command("status", "shop", "--until-approval", "-o", "json");
    expect([held.code, JSON.parse(held.stdout).actions.promote]).toEqual([0, "prod"]);
    expect(await values()).toBe("v3 v3 v4");
    await ship("v3");
    await reaches("RolledOut");
    const waitFor = (id) => command("status", "shop", "-w", "--revision", id);
    const waits = await Promise.all([third, JSON.parse(held.stdout).revision].map(waitFor));
    expect(waits.map(({ code }) => code)).toEqual([0, 1]);
  });

  it("takes a request from kubectl, and refuses one for another revision", async () => {
    const { edit, ship, reaches, patch, first, values } = await rolledOut();
    await edit({ rollout: { stages } });
    await ship("v2");
    const { revision } = await reaches("AwaitingApproval");
    const ask = (value) =>
      patch(fleetKind, "shop", { metadata: { annotations: { "keelson.dev/request": value } } });
    await ask(`promote ${first} prod`);
    await reaches("AwaitingApproval", {
      lastRequest: { refusal: expect.stringContaining(revision) },
    });
    await ask(`promote ${revision} prod`);
    await reaches("RolledOut");
    expect(await values()).toBe("v2 v2 v2");
  });

  it("takes overrides, and the labels that they select by, through the waves", async () => {
    const { edit, label, reaches, values, steer, manifest } = await rolledOut({
      template: variable,
    });
    await label("c1", { size: "large" });
    const overrides = [{ clusters: { matchLabels: { size: "large" } }, variables: { v: "big" } }];
    await edit({ overrides, rollout: { stages } });
    const { revision } = await reaches("AwaitingApproval");
    expect(await values()).toBe("v1 v1 v1");
    // Its spec is as it was.
    await until(async () => expect((await manifest("c2")).status.revision).toBe(revision));
    await steer("promote");
    await reaches("RolledOut");
    expect(await values()).toBe("v1 big v1");

    await label("c0", { size: "large" });
    await reaches("AwaitingApproval");
    expect(await values()).toBe("v1 big v1");
    await steer("promote");
    await reaches("RolledOut");
    expect(await values()).toBe("big big v1");
  });

  it("takes a cluster's variable through the waves, and rolls it back", async () => {
    const { edit, setVariable, reaches, values, hasValues, tamper, first } = await rolledOut({
      template: variable,
      rollout: { rollback: true, waves: ["100%"] },
    });
    await edit({ rollout: { freezes: forever } });
    await reaches("RolledOut");
    await setVariable("c1", "bad");
    await reaches("Frozen");
    await tamper(1);
    await hasValues("v1 v1 v1");
    await edit({ rollout: { freezes: null } });
    await reaches("RolledBack", { lastGoodRevision: first, ready: 3 });
    expect(await values()).toBe("v1 v1 v1");
    await setVariable("c1", "good");
    await hasValues("v1 good v1");
  });

  it("rolls back in a freeze, and stays closed while a window is mistyped", async () => {
    const { edit, ship, reaches, values, steer, hasValues, tamper } = await rolledOut();
    await ship("v2");
    await reaches("RolledOut");
    await edit({ rollout: { freezes: forever } });
    await steer("rollback");
    await hasValues("v1 v1 v1");

    const window = { schedule: "* * * * *", duration: "1h" };
    await edit({ rollout: { freezes: null, windows: [{ ...window, timeZone: "Berlin" }] } });
    await ship("v3");
    expect((await reaches("InvalidInput")).message).toContain("Berlin");
    await tamper(0);
    await hasValues("v1 v1 v1");
    await edit({ rollout: { windows: [window] } });
    await reaches("RolledOut");
    expect(await values()).toBe("v3 v3 v3");
  });

  it("goes on by itself when a freeze ends", async () => {
    const { edit, reaches, values } = await rolledOut();
    const to = new Date(Date.now() + 3000).toISOString();
    const source = { inline: [release("v2")] };
    await edit({ template: { source }, rollout: { freezes: [{ ...forever[0], to }] } });
    await reaches("RolledOut");
    expect(Date.now()).toBeGreaterThan(Date.parse(to));
    expect(await values()).toBe("v2 v2 v2");
  });

  it("tries a revision again that a passing fault had rolled back, and remembers why", async () => {
    const { namespace, edit, reaches, values, command } = await rolledOut({
      rollout: { rollback: true },
    });
    const place = { namespace, name: "extra" };
    await world.clients[1].create({ ...release("theirs", "extra"), metadata: place });
    await edit({ template: { source: { inline: [release("v2"), release("v2", "extra")] } } });
    const { revision, message } = await reaches("RolledBack", { ready: 3 });
    expect(message.split("\n")[0]).toMatch(/failed on c1: .*extra/);
    expect((await command("list")).stdout).toMatch(
      /shop +Error +RolledBack[^]*failed on c1: .*extra/,
    );

    await world.clients[1].delete("ConfigMap", place);
    expect((await command("retry", "shop")).code).toBe(0);
    const status = await reaches("RolledOut", { revision });
    expect(await values()).toBe("v2 v2 v2");
    expect(eventsOf(status)).toBe("Started Halted RolledBack Retried RolledOut");
    const [shown, history] = await Promise.all([
      command("status", "shop"),
      command("history", "shop"),
    ]);
    expect([shown.code, shown.stdout]).toEqual([
      0,
      expect.stringMatching(/Last halt .*c1: .*extra/),
    ]);
    expect(history.stdout).toMatch(/halted in wave 2 of 3: failed on c1[^]*tried again on request/);
  });

  it("has a halted cluster try again at once", async () => {
    const { namespace, edit, reaches, steer } = await rolledOut();
    const place = { namespace, name: "extra" };
    await world.clients[0].create({ ...release("theirs", "extra"), metadata: place });
    await edit({ template: { source: { inline: [release("v2"), release("v2", "extra")] } } });
    await reaches("Halted");
    await steer("retry");
    await until(async () => expect(eventsOf(await reaches("Halted"))).toMatch(/Retried Halted$/));
    await world.clients[0].delete("ConfigMap", place);
    await steer("retry");
    await reaches("RolledOut");
  });

  it("says in the first line why an object is not healthy", async () => {
    const { ship, reaches, watch } = await rolledOut();
    await ship("bad");
    const { code, stdout } = await watch().exited;
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/1 +failed .* c0\n +NotHealthy .*app/),
    ]);
    expect((await reaches("Halted")).message.split("\n")[0]).toMatch(/failed on c0: .*app/);
  });

  it("goes back by hand, also while paused, and stays there", async () => {
    const { ship, reaches, values, command, steer, first, setVariable, fleet, complete } =
      await rolledOut();
    await ship("v2");
    const { revision: second } = await reaches("RolledOut");
    await ship("v3");
    const { revision: third } = await reaches("RolledOut");
    expect(await complete("rollback ")).toEqual(["shop"]);
    expect(await complete("rollback shop --to ")).toEqual([third, second, first]);
    expect((await command("pause", "shop")).code).toBe(0);
    const back = await command("rollback", "shop");
    expect([back.code, back.stdout]).toEqual([
      0,
      expect.stringContaining(`${second} (inline) is ready`),
    ]);
    expect(await values()).toBe("v2 v2 v2");
    expect((await command("rollback", "shop", "--to", first)).code).toBe(0);
    expect(await values()).toBe("v1 v1 v1");

    expect((await command("resume", "shop")).code).toBe(0);
    await reaches("RolledBack", { revision: third, lastGoodRevision: first, ready: 3 });
    await setVariable("c0", "unrelated");
    await until(async () => expect((await fleet()).status.revision).not.toBe(third));
    await reaches("RolledBack", { lastGoodRevision: first });
    expect(await values()).toBe("v1 v1 v1");
    await steer("retry");
    await reaches("RolledOut");
    expect(await values()).toBe("v3 v3 v3");
  });

  it("is paused and rolled back while the host of its source hangs", async (t) => {
    const { edit, ship, reaches, steer, hasValues } = await rolledOut();
    await ship("v2");
    await reaches("RolledOut");
    const sockets = [];
    const host = createServer((socket) => sockets.push(socket)).listen(0, "127.0.0.1");
    await once(host, "listening");
    t.onTestFinished(() => {
      host.close();
      for (const socket of sockets) socket.destroy();
    });
    const oci = { ref: `127.0.0.1:${host.address().port}/shop:1`, plainHTTP: true };
    await Promise.all([
      once(host, "connection"),
      edit({ template: { source: { inline: null, oci } } }),
    ]);
    await steer("pause");
    await Promise.all([once(host, "connection"), edit({ suspend: false })]);
    await steer("rollback");
    await hasValues("v1 v1 v1");
  });

  it("does not call a rollback done that fails on a cluster", async () => {
    const source = { inline: [release("v1"), release("v1", "extra"), release("v1", "more")] };
    const { namespace, edit, reaches, command } = await rolledOut({ template: { source } });
    await edit({ template: { source: { inline: [release("v2"), release("v1", "more")] } } });
    await reaches("RolledOut");
    const metadata = { namespace, name: "extra" };
    await world.clients[1].create({ ...release("theirs", "extra"), metadata });
    const { code, stdout } = await command("rollback", "shop");
    expect([code, stdout]).toEqual([1, expect.stringMatching(/1 +failed .* c1\n.*extra/)]);
  });

  it("says that a rollback goes on although it cannot follow it", async ({ onTestFinished }) => {
    const { namespace, ship, reaches, hasValues } = await rolledOut();
    await ship("v2");
    await reaches("RolledOut");
    const link = await startLink(world.sandboxes[0]);
    onTestFinished(() => link.close());
    link.intercept(({ path }) => (path.includes("/manifests") ? { status: 403 } : undefined));
    expect(await keelson(["fleet", "rollback", "shop", "-n", namespace], link)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("the rollback is under way, but is no longer followed"),
    });
    await hasValues("v1 v1 v1");
  });

  it("pauses between waves", async () => {
    const { namespace, ship, reaches, values, steer } = await rolledOut({
      template: { drift: "Report" },
    });
    await ship("slow");
    await reaches("RollingOut", { progressing: 1 });
    await until(async () => expect(await values()).toBe("slow v1 v1"));
    await steer("pause");
    await ship("v2");
    await reaches("Suspended");
    expect(await values()).toBe("slow v1 v1");
    await steer("resume");
    await reaches("RolledOut");
    expect(await values(), namespace).toBe("v2 v2 v2");
  });

  it("passes template.suspend to every cluster at once, and makes no revision of it", async () => {
    const { edit, reaches, manifest, first, tamper, hasValues } = await rolledOut();
    await edit({ template: { suspend: true }, rollout: { stages } });
    await reaches("Suspended", { revision: first });
    for (const name of ["c0", "c1", "c2"])
      await until(async () =>
        expect((await manifest(name)).status.conditions[0].reason).toBe("Suspended"),
      );
    await tamper(0);
    await edit({ template: { suspend: false } });
    await hasValues("v1 v1 v1");
    expect((await reaches("RolledOut", { revision: first })).history).toHaveLength(1);
  });

  it("takes back a cluster that left the selector, or lost its Manifest", async () => {
    const { hub, namespace, label, ship, reaches, values, manifests } = await rolledOut({
      rollout: { rollback: true },
    });
    await label("c2", { env: null });
    await until(async () => expect(await manifests()).toHaveLength(2));
    await ship("v2");
    await reaches("RolledOut");
    await label("c2", { env: "prod" });
    await hub.delete(manifestKind, { namespace, name: "shop.c1" });
    await ship("v3");
    await reaches("RolledOut", { ready: 3 });
    expect(await values()).toBe("v3 v3 v3");
  });

  it("lets no cluster pass an approval or a freeze by leaving and returning", async () => {
    const { edit, label, reaches, values, manifests, steer, setVariable, first } = await rolledOut({
      template: variable,
    });
    const labelBoth = (env) => Promise.all(["c0", "c1"].map((it) => label(it, { env })));
    await edit({ template: { variables: { v: "v2" } }, rollout: { stages } });
    await reaches("AwaitingApproval");
    await labelBoth(null);
    await until(async () => expect(await manifests()).toEqual(["shop.c2"]));
    const { message } = await reaches("AwaitingApproval", { clusters: 1, lastGoodRevision: first });
    expect(message).toContain("stage prod, which selects no cluster");

    await steer("promote");
    await reaches("RolledOut");
    await edit({ rollout: { freezes: forever } });
    await setVariable("c1", "own");
    await labelBoth("prod");
    await reaches("Frozen", { clusters: 3, waiting: 3 });
    expect(await values()).toBe("v1 v1 v2");
    await edit({ rollout: { freezes: null } });
    await reaches("AwaitingApproval");
    expect(await values()).toBe("v1 v1 v2");
    await steer("promote");
    await reaches("RolledOut");
    expect(await values()).toBe("v2 own v2");
  });

  it("asks a person before it goes on without its canary", async () => {
    const { edit, label, ship, reaches, values, command, steer } = await rolledOut();
    await label("c2", { ring: "typo" });
    await edit({ rollout: { stages: [stages[0]] } });
    await ship("v2");
    const { code, stdout } = await command("status", "shop", "--until-approval");
    expect([code, stdout]).toEqual([
      1,
      expect.stringContaining("canary, which selects no cluster"),
    ]);
    expect(await values()).toBe("v1 v1 v1");
    await steer("promote");
    await reaches("RolledOut");
  });

  it.for(["after the deletion", "during the deletion", "after a pause in the deletion"])(
    "takes a cluster whose set it has deleted for a new one, if it returns %s",
    async (when) => {
      const { namespace, edit, label, ship, reaches, hasValues, manifests } = await rolledOut({
        departure: "Delete",
        departureDelay: "0s",
      });
      const hold = (finalizers) =>
        world.clients[2].patch("ConfigMap", {
          namespace,
          name: "app",
          patch: { metadata: { finalizers } },
        });
      await edit({ rollout: { stages } });
      await ship("v2");
      await reaches("AwaitingApproval");
      const { metadata } = await hold(["example.com/hold"]);
      await label("c2", { env: null });
      await until(async () => {
        const live = await world.clients[2].get("ConfigMap", metadata);
        expect(live.metadata.deletionTimestamp).toBeDefined();
      });
      const comeBack = async () => {
        await label("c2", { env: "prod", ring: null });
        await reaches("AwaitingApproval", { clusters: 3 });
      };
      if (when === "during the deletion") await comeBack();
      if (when === "after a pause in the deletion") {
        await edit({ suspend: true });
        await reaches("Suspended");
        await edit({ suspend: false });
        await reaches("AwaitingApproval");
      }
      await hold(null);
      if (when !== "during the deletion") {
        await until(async () => expect(await manifests()).toHaveLength(2));
        await comeBack();
      }
      await hasValues("v1 v1 v1");
    },
  );

  it("holds a cluster that returns in a freeze on a revision that was superseded", async () => {
    const { edit, label, ship, reaches, values, manifests, steer } = await rolledOut();
    await label("c1", { ring: "0" });
    await edit({ rollout: { stages } });
    await ship("v2");
    await reaches("AwaitingApproval");
    await label("c2", { env: null });
    await until(async () => expect(await manifests()).toHaveLength(2));
    await ship("v3");
    await reaches("AwaitingApproval");
    await steer("promote");
    await reaches("RolledOut");
    await edit({ rollout: { freezes: forever } });
    await label("c2", { env: "prod" });
    await reaches("Frozen", { clusters: 3 });
    expect(await values()).toBe("v3 v3 v2");
    await edit({ rollout: { freezes: null } });
    await reaches("RolledOut");
    expect(await values()).toBe("v3 v3 v3");
  });

  it.for(["0s", "1s"])(
    "deletes the set of a cluster that left under template.suspend once that ends: delay %s",
    async (departureDelay) => {
      const { edit, label, ship, reaches, hasValues, manifests } = await rolledOut({
        departure: "Delete",
        departureDelay,
      });
      await edit({ template: { suspend: true } });
      await reaches("Suspended");
      await label("c2", { env: null });
      await reaches("Suspended", { clusters: 2 });
      await edit({ rollout: { freezes: forever } });
      await ship("v2");
      await edit({ template: { suspend: false } });
      await until(async () => expect(await manifests()).toHaveLength(2));
      await hasValues("v1 v1 -");
      await label("c2", { env: "prod" });
      await hasValues("v1 v1 v1");
    },
  );

  it("repairs a cluster that returns in a freeze, and rolls another back", async () => {
    const { edit, label, ship, reaches, hasValues, manifests, tamper } = await rolledOut();
    const leaves = async (name, left) => {
      await label(name, { env: null });
      await until(async () => expect(await manifests()).toHaveLength(left));
    };
    await leaves("c1", 2);
    await ship("v2");
    await reaches("RolledOut");
    await ship("bad");
    await reaches("Halted");
    await edit({ suspend: true });
    await label("c0", { env: null });
    await edit({
      suspend: false,
      template: { source: { inline: [release("v2")] } },
      rollout: { freezes: forever },
    });
    await leaves("c0", 1);
    await reaches("RolledOut");
    await tamper(1);
    await Promise.all(["c0", "c1"].map((it) => label(it, { env: "prod" })));
    await hasValues("v2 v1 v2");
  });

  it("stays back, once a person has asked, whatever had rolled it back first", async () => {
    const { edit, ship, reaches, steer, fleet } = await rolledOut({ rollout: { rollback: true } });
    await ship("bad");
    await reaches("RolledBack", { ready: 3 });
    await steer("rollback");
    await edit({ template: { interval: "1h" } });
    const { message } = await reaches("RolledBack");
    expect(message).toMatch(/on request .*, after it failed on c0/);
    expect(eventsOf((await fleet()).status)).toBe("Started");
  });

  it("rolls back though its waves are mistyped, and stays back when a setting changes", async () => {
    const { edit, ship, reaches, steer, hasValues, values, fleet } = await rolledOut();
    await ship("v2");
    const { revision } = await reaches("RolledOut");
    await edit({ rollout: { stages: [{ name: "all", clusters: {}, waves: [2, 1] }] } });
    await reaches("InvalidInput");
    await steer("rollback");
    await hasValues("v1 v1 v1");
    await edit({ template: { deletion: "Orphan" }, rollout: { stages: null } });
    await reaches("RolledBack", { ready: 3 });
    expect((await fleet()).status.revision).not.toBe(revision);
    expect(await values()).toBe("v1 v1 v1");
  });

  it("calls no rollback done that leaves the release in place", async () => {
    const { ship, reaches, command, setVariable, edit, first } = await rolledOut();
    await ship("v2");
    const { revision } = await reaches("RolledOut");
    await setVariable("c1", "unused");
    await until(async () => expect((await reaches("RolledOut")).revision).not.toBe(revision));
    const unclear = await command("rollback", "shop");
    expect([unclear.code, unclear.stderr]).toEqual([
      2,
      expect.stringContaining(`--to ${first} for`),
    ]);

    await edit({ clusters: { matchLabels: { env: "typo" } } });
    await reaches("NoClusters");
    const { code, stdout } = await command("rollback", "shop", "--to", first);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/3 +leaving/)]);
  });

  it("records a halt while it is paused", async () => {
    const { namespace, ship, reaches, values, steer, hasValues } = await rolledOut({
      template: {
        healthChecks: [
          {
            apiVersion: "v1",
            kind: "ConfigMap",
            current: "data.k != 'slow'",
            failed: "has(data.broken)",
          },
        ],
      },
      rollout: { rollback: true },
    });
    await ship("slow");
    await hasValues("slow v1 v1");
    await steer("pause");
    const patch = { data: { broken: "" } };
    await world.clients[0].patch("ConfigMap", { namespace, name: "app", patch });
    await until(async () => expect(eventsOf(await reaches("Suspended"))).toBe("Started Halted"));
    expect(await values()).toBe("slow v1 v1");
    await steer("resume");
    expect(eventsOf(await reaches("RolledBack"))).toBe("Started Halted RolledBack");
  });
});

it("keeps an approval over a restart, and is not Ready on a change that nobody has read", async () => {
  const { edit, ship, reaches, values, steer, command, setVariable } = await rolledOut();
  await edit({ rollout: { stages: [{ ...stages[0], approval: "Manual" }, stages[1]] } });
  await ship("v2");
  await reaches("AwaitingApproval");
  await steer("promote", { stage: "prod" });
  await controller.stop();
  await expect(steer("promote", { timeout: 200 })).rejects.toThrow(/has not answered/);
  controller = await world.start();
  await reaches("RolledOut");
  expect(await values()).toBe("v2 v2 v2");

  await controller.stop();
  await setVariable("c1", "new");
  const { code, stdout } = await command("status", "shop", "-o", "json");
  expect([code, JSON.parse(stdout).message]).toEqual([1, expect.stringContaining("change of c1")]);
});
