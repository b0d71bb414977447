// Plays operations on two sets in one namespace of a real cluster, and checks every run.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect, readManifests } from "../../../src/index.js";
import { isWrite, startLink } from "../../support/link.js";
import { claim, configMap, namespaceObject, ownedBy } from "../../support/objects.js";
import { restore } from "../../support/restore.js";
import { checkConverged, checkRun, setOf, storesInventory } from "./invariants.js";
import { healthChecks, names, objectOf } from "./operations.js";

const kinds = ["ConfigMap", "Secret", "PersistentVolumeClaim", "Deployment", "StatefulSet"];
const allowed = { adopt: true, maxDeletes: 20 };
const actionsOf = ({ entries }) => Object.fromEntries(entries.map((it) => [it.subject, it.action]));

/** `command` is the path of the bundled command. `tally` counts what happened, by name. */
export async function play(operations, { sandbox, command, tally }) {
  const namespace = `model-${randomBytes(4).toString("hex")}`;
  const [link, folder] = await Promise.all([
    startLink(sandbox),
    mkdtemp(join(tmpdir(), "keelson-model-")),
  ]);
  const cluster = await connect({ kubeconfig: link.kubeconfig, healthChecks });
  const admin = await connect({ kubeconfig: sandbox.kubeconfig, owner: { field: "someone" } });
  try {
    await admin.client.create(namespaceObject(namespace));
    const world = new World({ namespace, link, folder, cluster, admin, command, tally });
    await world.begin();
    for (const [at, operation] of operations.entries()) {
      await Promise.resolve(world[operation.type](operation)).catch((cause) => {
        throw new Error(`step ${at + 1}, ${JSON.stringify(operation)}: ${cause.message}`, {
          cause,
        });
      });
    }
    await world.end();
    await admin.client.delete("Namespace", { name: namespace });
  } finally {
    await Promise.all([
      link.close(),
      cluster.close(),
      admin.close(),
      rm(folder, { recursive: true }),
    ]);
  }
}

class World {
  wanted = new Map(names.map((name, n) => [name, { side: n % 2 ? "a" : "b", content: 0 }]));
  /** By set, the names in the input of its last run, if that succeeded. */
  lastInput = {};
  /** The UIDs of objects that bear a set's labels with no evidence that they are its members. */
  unproven = new Set();

  constructor(parts) {
    Object.assign(this, parts);
  }

  count(what) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  inputOf(side) {
    const ours = [...this.wanted].filter(([, it]) => it.side === side);
    return [
      configMap(`anchor-${side}`),
      ...ours.map(([name, { content }]) => objectOf(name, content)),
    ];
  }

  setOf(side, cluster = this.cluster) {
    return cluster.objectSet(side, { namespace: this.namespace });
  }

  /** By name, without the inventories and what is terminating. */
  async snapshot() {
    const lists = await Promise.all(
      kinds.map((kind) => this.admin.client.list(kind, { namespace: this.namespace })),
    );
    const live = lists.flatMap(({ items }) => items);
    const ours = live.filter(
      ({ metadata }) => !/^(keelson\.|kube-)/.test(metadata.name) && !metadata.deletionTimestamp,
    );
    return new Map(ours.map((it) => [it.metadata.name, it]));
  }

  inventoryOf(side) {
    return this.setOf(side, this.admin).inventory({});
  }

  secretOf(side) {
    return this.admin.client.find("Secret", { namespace: this.namespace, name: `keelson.${side}` });
  }

  patch(object, patch) {
    return this.admin.client.patch(object, {
      namespace: this.namespace,
      name: object.metadata.name,
      patch,
    });
  }

  async begin() {
    const { namespace } = this;
    await writeFile(join(this.folder, "checks.json"), JSON.stringify(healthChecks));
    await this.admin.manager.apply(
      [configMap("foreign"), claim("data-db-8-0", { labels: { app: "db-8" } })],
      { namespace },
    );
    for (const side of ["a", "b"])
      await this.run({ verb: "apply", side, options: {} }, { mustPass: true });
    const live = await this.snapshot();
    const { labels } = live.get("anchor-a").metadata;
    await this.admin.manager.apply(
      [configMap("copy", undefined, { labels, ...ownedBy(live.get("foreign")) })],
      { namespace },
    );
  }

  /** Whatever came before, a run with the flags that were advised converges. */
  async end() {
    for (const it of this.wanted.values()) it.content %= 3;
    for (const side of ["a", "b"])
      await this.run({ verb: "apply", side, options: allowed }, { mustPass: true });
    for (const side of ["a", "b", "a"]) {
      await this.run(
        { verb: "delete", side, options: { ...allowed, deleteData: true } },
        { mustPass: true },
      );
    }
    const left = [...(await this.snapshot()).values()]
      .filter(setOf)
      .map(({ metadata }) => metadata.name);
    assert.deepEqual(left, ["copy"], "11: the sets are not gone");
  }

  /**
   * Makes one run through `perform`, and checks it. Before each write to a member, the inventory
   * must be locked and list that member. `faultFor` may then hold the request back.
   */
  async observe(
    { verb, side, options, input = verb === "apply" ? this.inputOf(side) : [], isPartial },
    perform,
    faultFor = () => undefined,
  ) {
    const [before, inventory] = await Promise.all([this.snapshot(), this.inventoryOf(side)]);
    const violations = [];
    this.link.requests.length = 0;
    // A drawn fault may lie beyond the run's last request, so every request counts as intercepted.
    // The tally shows which faults fired.
    this.link.intercept(async (request) => {
      const fault = (await faultFor(request)) ?? "pass";
      if (!isWrite(request) || storesInventory(request) || fault === "stall") return fault;
      const name = /([^/?]+)(\?|$)/.exec(request.path)[1];
      const [secret, stored] = await Promise.all([this.secretOf(side), this.inventoryOf(side)]);
      if (!secret?.metadata.annotations["keelson.dev/lock-id"])
        violations.push(`5: ${name} was written without the lock`);
      if (![...(stored?.members.values() ?? [])].some(({ ref }) => ref.name === name))
        violations.push(`4: ${name} was written before the inventory listed it`);
      return faultFor.isOver?.() ? "stall" : fault;
    });
    const events = [];
    const [result, error] = await perform(input, {
      ...options,
      onEvent: (it) => events.push(it),
    }).then(
      (result) => [result],
      (error) => [undefined, error],
    );
    if (error && (!error.code || error instanceof assert.AssertionError)) throw error;
    await this.link.answered();
    this.link.intercept();
    const writes = this.link.writes();
    assert.deepEqual(violations, []);

    // A dead holder's lock takes 14 s to expire, which another test waits for.
    const secret = await this.secretOf(side);
    if (secret?.metadata.annotations["keelson.dev/lock-id"]) {
      await this.patch(secret, { metadata: { annotations: { "keelson.dev/lock-id": null } } });
    }
    const after = await this.snapshot();
    checkRun({
      ...{ verb, side, input, options, before, after, writes, error, isPartial },
      output: JSON.stringify([events, result, error?.message, error?.changes]),
      listed: new Map(
        [...(inventory?.members.values() ?? [])].map(({ ref, uid }) => [ref.name, uid]),
      ),
      lastInput: this.lastInput[side],
      isProven: ![...before.values()].some(({ metadata }) => this.unproven.has(metadata.uid)),
    });
    if (writes.length > 0) this.lastInput[side] = undefined;
    if (result && !isPartial) {
      checkConverged({
        side,
        input,
        options,
        after,
        inventory: await this.inventoryOf(side),
        unproven: this.unproven,
      });
      this.lastInput[side] = input.map(({ metadata }) => metadata.name);
    }
    this.count("runs");
    if (error?.code === "Refused") this.count("refusals");
    return { result, error, writes };
  }

  call({ verb, side }) {
    return (input, options) =>
      verb === "apply" ? this.setOf(side).apply(input, options) : this.setOf(side).delete(options);
  }

  edit({ edit: { name, side, content } }) {
    this.wanted.set(name, { side: this.wanted.get(name)?.side ?? side, content });
  }

  drop({ drop }) {
    for (const name of drop) this.wanted.delete(name);
  }

  move({ name }) {
    const it = this.wanted.get(name);
    if (it) it.side = it.side === "a" ? "b" : "a";
  }

  /** An undisturbed run does what its plan said, and leaves nothing for the next. */
  async run(run, { mustPass = false } = {}) {
    const { verb, side, options } = run;
    const [set, input] = [this.setOf(side), this.inputOf(side)];
    const planning =
      verb === "apply" ? set.plan(input, options) : set.delete({ ...options, dryRun: true });
    const plan = await planning.catch(() => undefined);
    const { result, error } = await this.observe(run, this.call(run));
    if (mustPass) assert.ifError(error);
    if (!result)
      return assert.ok(
        !plan || error.code === "NotHealthy",
        `the plan passed, but: ${error.message}`,
      );
    assert.deepEqual(actionsOf(result), actionsOf(plan), "the run differs from its plan");
    if (verb === "delete") return;
    const again = await this.observe(
      { ...run, options: { ...options, verify: true } },
      this.call(run),
    );
    assert.deepEqual(
      [again.error, again.writes.map(({ path }) => path)],
      [undefined, []],
      "the next run wrote",
    );
  }

  async tamper({ name, how }) {
    const live = (await this.snapshot()).get(name);
    if (!live) return;
    this.count("foreign writes");
    if (how === "labels") return this.patch(live, { metadata: { labels: null } });
    if (how === "fill")
      return live.kind === "Secret" && this.patch(live, { data: { token: btoa("filled") } });
    if (how === "value")
      return live.data && this.patch(live, { data: { shared: btoa("tampered") } });
    if (how === "delete") return this.destroy(live);
    await this.recreate([live], false);
  }

  async destroy(live) {
    await this.admin.client.delete(live, { namespace: this.namespace, name: live.metadata.name });
    await this.admin.manager.waitForTermination([live]);
  }

  async recreate(objects, managedFields) {
    const uids = (await restore(this.admin, objects, { managedFields })).map(
      ({ metadata }) => metadata.uid,
    );
    for (const [at, { metadata }] of objects.entries()) {
      const hadProof = metadata.managedFields?.some(({ manager }) => manager === "keelson");
      if (!managedFields || !hadProof) this.unproven.add(uids[at]);
    }
  }

  async restore({ side, inventory, managedFields }) {
    const secret = await this.secretOf(side);
    if (!secret) return;
    this.count("restores");
    const members = [...(await this.snapshot()).values()].filter(
      (it) => setOf(it) === side && it.metadata.name !== "copy",
    );
    await this.recreate(members, managedFields);
    if (inventory === "lost") await this.destroy(secret);
    if (inventory !== "restored") return;
    await restore(this.admin, [secret], { managedFields });
    const plan = await this.setOf(side).delete({ dryRun: true });
    const planned = plan.entries
      .filter(({ reason }) => reason !== "NotOwned")
      .map(({ name }) => name);
    for (const { metadata } of members)
      assert.ok(planned.includes(metadata.name), `rule 5: ${metadata.name} is forgotten`);
  }

  /** An input that lacks some of the set by a slip. */
  async partial({ side, name, how }) {
    const all = this.inputOf(side);
    const isLost = (it) => it.metadata.name === name || it === all.at(-1);
    if (all.length < 2) return;
    this.count("partial inputs");
    const folder = await mkdtemp(join(this.folder, "input-"));
    const save = (path, objects) =>
      writeFile(join(folder, path), objects.map((it) => JSON.stringify(it)).join("\n"));
    await mkdir(join(folder, "sub"));
    await save(
      "main.json",
      all.filter((it) => !isLost(it)),
    );
    if (how === "empty") await save("rest.json", []);
    if (how === "list") await save("rest.json", [{ apiVersion: "v1", kind: "List", items: [] }]);
    if (how === "subfolder") await save("sub/rest.json", all.filter(isLost));
    const input =
      how === "other" ? [configMap(`anchor-other-${side}`)] : await readManifests(folder);

    // The slip must be all that is missing, so the set is brought up to date first.
    const run = { verb: "apply", side, options: allowed };
    if (!(await this.observe(run, this.call(run))).result) return;
    const slip = {
      ...run,
      input,
      isPartial: how !== "other",
      options: how === "other" ? {} : allowed,
    };
    const { error } = await this.observe(slip, this.call(run));
    if (how === "other")
      assert.equal(error?.code, "Refused", "rule 1: another input took the whole set");
  }

  async fault({ at, fault, ...run }) {
    this.edit(run);
    let seen = 0;
    await this.observe(run, this.call(run), () => {
      if (seen++ !== at) return undefined;
      this.count("link faults");
      return fault;
    });
  }

  /** Two runs at once take turns. */
  async race({ side, edit }) {
    this.edit({ edit });
    const run = { verb: "apply", side, options: allowed };
    await this.observe(run, async (input, options) => {
      const both = await Promise.allSettled([0, 1].map(() => this.call(run)(input, options)));
      const failed = both.find(({ status }) => status === "rejected");
      if (failed) assert.equal(failed.reason.code, "NotHealthy", failed.reason.message);
      return failed ? Promise.reject(failed.reason) : both[0].value;
    });
  }

  /** A controller on another cluster manages the set for a while. */
  async controller({ side }) {
    const details = { apiVersion: "keelson.dev/v1alpha1", remote: true };
    const managedBy = {
      name: "Manifest hub/m",
      details,
      hasLapsed: async () => true,
      confirm: async () => {},
    };
    const managed = { verb: "apply", side, options: { ...allowed, reconcile: { managedBy } } };
    await this.observe(managed, this.call(managed));
    for (const verb of ["apply", "delete"]) {
      const { error, writes } = await this.observe(
        { verb, side, options: {} },
        this.call({ verb, side }),
      );
      assert.deepEqual([error?.code, writes], ["Refused", []], `rule 4: ${verb} on a managed set`);
    }
    const taken = { ...managed, options: allowed };
    await this.observe(taken, this.call(taken));
  }

  /** Runs the real command, and sends it SIGKILL at its write number `at`. */
  async kill({ at, edits, drop, ...run }) {
    const { verb, side, options } = run;
    this.drop({ drop });
    for (const edit of edits) this.edit({ edit: { ...edit, side } });
    const file = join(this.folder, "input.json");
    const flags = [
      ...(verb === "apply"
        ? ["-f", file, "--health-checks", join(this.folder, "checks.json")]
        : ["--yes"]),
      ...(verb === "apply" && options.maxDeletes !== undefined
        ? [`--max-deletes=${options.maxDeletes}`]
        : []),
      ...(options.adopt ? ["--adopt"] : []),
      ...(options.deleteData ? ["--delete-data"] : []),
    ];
    let child;
    let writes = 0;
    // The first write takes the lock, so a kill before it would test nothing.
    const isOver = () => writes > at + 1;
    const faultFor = async (request) => {
      if (isWrite(request)) writes++;
      if (!isOver()) return undefined;
      await this.link.answered();
      child.kill("SIGKILL");
      return "stall";
    };
    const perform = async (input) => {
      await writeFile(file, JSON.stringify({ apiVersion: "v1", kind: "List", items: input }));
      const args = [this.command, verb, side, "-n", this.namespace, "-o", "json", ...flags];
      child = spawn(process.execPath, args, {
        env: { KUBECONFIG: this.link.kubeconfig },
        stdio: ["ignore", "pipe", "ignore"],
      });
      const [output, [, signal]] = await Promise.all([
        child.stdout.toArray(),
        once(child, "close"),
      ]);
      if (signal) {
        assert.ok(signal === "SIGKILL" && isOver(), `the command died of ${signal} by itself`);
        this.count("killed runs");
      }
      const document = signal ? { error: { code: "Killed" } } : JSON.parse(output.join(""));
      return document.error
        ? Promise.reject({ ...document.error, changes: document.entries })
        : document;
    };
    await this.observe(run, perform, Object.assign(faultFor, { isOver }));
  }
}
