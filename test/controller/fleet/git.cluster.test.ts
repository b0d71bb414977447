import { beforeAll, expect, it } from "vitest";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import {
  rollbackTargetAnnotation,
  rollbackTargetOf,
} from "../../../src/controller/manifest/rollback-target.js";
import { keelson } from "../../support/command.js";
import { secret } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { gitWorld, yaml } from "../git.js";
import { release, threeClusters, until } from "./scenario.js";

const git = gitWorld();
const world = threeClusters();
let controller;
beforeAll(async () => void (controller = await world.start()));

const base = (k: string) => ({ "base/app.yaml": yaml(release(k)) });

async function rolledOut({ rollout = {}, ...template } = {}) {
  const view = await world.stage();
  const { hub, namespace } = view;
  const repository = git.server.repository();
  const commit = await repository.commit({
    ...base("v1"),
    "base/kustomization.yaml": "resources: [app.yaml]",
    "prod/kustomization.yaml": "resources: [../base]",
  });
  await hub.create(secret("login", git.server.httpsLogin, { namespace }));
  const source = { git: { url: repository.httpsUrl, secret: "login", path: "prod" } };
  await view.create({ template: { source, ...template }, rollout });
  const status = await view.reaches("RolledOut", { source: { version: "main", commit } });
  const run = (...args) =>
    keelson([...args, "-n", namespace], { kubeconfig: world.sandboxes[0].kubeconfig });
  const manifests = async () => (await hub.list(manifestKind, { namespace })).items;
  return {
    ...view,
    ...{ repository, commit, status },
    reconcile: () => run("reconcile", "fleet/shop"),
    pins: async () => (await manifests()).map((it) => it.spec.source.git.ref.commit),
    generations: async () => (await manifests()).map((it) => it.metadata.generation),
  };
}

it("pins a commit, rolls it out in waves, and goes back from one that fails", async () => {
  const { repository, commit, namespace, reaches, values, pins, edit } = await rolledOut({
    interval: "1s",
    rollout: { rollback: true },
  });
  expect(await kubectl(world.sandboxes[0], ["get", "fleets", "-n", namespace])).toContain(commit);
  const slow = await repository.commit(base("slow"));
  await until(async () => expect(await values()).toBe("slow v1 v1"));
  expect(await pins()).toEqual([slow, commit, commit]);

  const bad = await repository.commit(base("bad"));
  const { message } = await reaches("RolledBack", { ready: 3 });
  expect(message).toMatch(new RegExp(`@${bad.slice(0, 7)}.* back to .*@${commit.slice(0, 7)}`));
  expect([await values(), await pins()]).toEqual(["v1 v1 v1", [commit, commit, commit]]);

  const good = await repository.commit(base("v2"));
  await reaches("RolledOut", { source: { commit: good } });
  expect([await values(), await pins()]).toEqual(["v2 v2 v2", [good, good, good]]);
  // It would go on polling every second during the other tests.
  await edit({ template: { interval: "1h" } });
  await reaches("RolledOut");
});

it("starts no rollout for a commit that changes nothing that is read", async () => {
  const { repository, status, reaches, versions, generations, reconcile } = await rolledOut();
  const before = [await versions(), await generations()];
  const commit = await repository.commit({ "prod/README.md": "", "staging/app.yaml": "{}" });
  expect((await reconcile()).code).toBe(0);
  await controller.kill();
  controller = await world.start();
  expect((await reconcile()).code).toBe(0);
  await reaches("RolledOut", { revision: status.revision, source: { commit } });
  expect([await versions(), await generations()]).toEqual(before);
});

it("gives no wave a commit that does not build, or was force-pushed", async () => {
  const { repository, status, reaches, values, generations, reconcile, pins } = await rolledOut();
  const before = await generations();
  const refused = async (message) => {
    expect((await reconcile()).code).toBe(1);
    const { revision, source } = status;
    const seen = await reaches("InvalidSource", { revision, source });
    expect([seen.message, await generations()]).toEqual([expect.stringMatching(message), before]);
    return seen.message;
  };
  await repository.commit({ "prod/kustomization.yaml": "resources: [../bsae]" });
  await refused(/bsae/);
  await repository.git("update-ref", "refs/heads/main", "main~1");
  const commit = await repository.commit({}, { amend: true });
  const message = await refused(/the branch main was force-pushed/);

  // The same files, but the host may drop the commit that was pinned.
  await kubectl(world.sandboxes[0], message.split("kubectl ")[1].split(" "));
  await reaches("RolledOut", { source: { commit } });
  expect([await values(), await pins()]).toEqual(["v1 v1 v1", [commit, commit, commit]]);
});

it("returns to the last good revision on a revert, unless a force-push has dropped it", async () => {
  const { repository, commit, status, reaches, reconcile, pins, edit } = await rolledOut();
  await repository.commit(base("bad"));
  await reconcile();
  const revert = await repository.commit(base("v1"));
  await reconcile();
  await reaches("RolledOut", { revision: status.revision, source: { commit: revert } });
  expect(await pins()).toEqual([commit, commit, commit]);

  await edit({ template: { source: { git: { allowForcePush: true } } } });
  await reaches("RolledOut");
  await repository.commit(base("bad"), { amend: true });
  await reconcile();
  const mended = await repository.commit(base("v1"));
  expect((await reconcile()).code).toBe(0);
  expect(await pins()).toEqual([mended, mended, mended]);
});

it("blames no revision for a host that is down, and rolls back without the host", async () => {
  const own = await rolledOut({ timeout: "1s", drift: "Report", rollout: { rollback: true } });
  const { repository, commit, hub, namespace, values, edit, fleet } = own;
  await edit({ rollout: { soak: "1h" } });
  await repository.commit(base("v2"));
  const annotation = { "keelson.dev/reconcile-at": "now" };
  await own.patch(fleetKind, "shop", { metadata: { annotations: annotation } });
  await own.reaches("Soaking");
  git.server.down();
  try {
    await controller.kill();
    controller = await world.start();
    await until(async () => {
      const { status } = await hub.get(manifestKind, { namespace, name: "shop.c0" });
      expect([status.state, status.conditions[0].reason]).toEqual(["Error", "SourceUnavailable"]);
      expect((await fleet()).status).toMatchObject({ failed: 0, ready: 0 });
    });
    expect([await values(), (await fleet()).status.rollout.rejection]).toEqual([
      "v2 v1 v1",
      undefined,
    ]);

    // What the Fleet does to a cluster when it rejects a revision.
    await edit({ suspend: true });
    await own.reaches("Suspended");
    const { spec } = await hub.get(manifestKind, { namespace, name: "shop.c1" });
    const annotations = { [rollbackTargetAnnotation]: rollbackTargetOf(spec) };
    await own.patch(manifestKind, "shop.c0", {
      metadata: { annotations },
      spec: { source: spec.source },
    });
    await until(async () => {
      const { status } = await hub.get(manifestKind, { namespace, name: "shop.c0" });
      expect([await values(), status.source.commit]).toEqual(["v1 v1 v1", commit]);
    });
  } finally {
    git.server.up();
  }
});

it("goes on holding a force-push after it has lost its status", async () => {
  const { repository, hub, namespace, reaches, reconcile, values, fleet } = await rolledOut();
  await repository.commit(base("v2"), { amend: true });
  await reconcile();
  const { spec, metadata } = await fleet();
  await controller.kill();
  const place = { namespace, name: "shop" };
  await hub.patch(fleetKind, { ...place, patch: { metadata: { finalizers: null } } });
  await hub.delete(fleetKind, place);
  await hub.create({
    ...fleetKind,
    metadata: { ...place, annotations: metadata.annotations },
    spec,
  });
  controller = await world.start();
  expect((await reaches("InvalidSource")).message).toMatch(/force-pushed/);
  expect(await values()).toBe("v1 v1 v1");
});
