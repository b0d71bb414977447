import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load } from "js-yaml";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { accountNameOf } from "../../../src/controller/clusters/account-objects.js";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { connect, type Cluster } from "../../../src/index.js";
import { keelson, spawnKeelson } from "../../support/command.js";
import { writeContexts } from "../../support/contexts.js";
import { clusterSecret, manifestKind, runningController } from "../../support/controller.js";
import { completionLimit, holding } from "../../support/deadline.js";
import { isWrite, startLink } from "../../support/link.js";
import { configMap } from "../../support/objects.js";
import { refusingPort } from "../../support/ports.js";
import { kubectl } from "../../support/programs.js";
import { startProxy } from "../../support/proxy.js";
import { certificateKubeconfig, freshNamespace, sharedSandbox } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";

const world = runningController();
let folder: string, kubeconfig: string, target: Cluster;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "keelson-clusters-"));
  kubeconfig = await contextsWith("config");
  target = await connect({ kubeconfig: sharedSandbox().kubeconfig });
});
afterAll(async () => {
  await target.close();
  await rm(folder, { recursive: true });
});

/** The contexts `hub` and `eu`. `change` edits the cluster and the user of `eu`. */
async function contextsWith(name: string, change?: (cluster, user) => unknown, hub = world.hub) {
  const path = await writeContexts(join(folder, name), { hub, eu: sharedSandbox() });
  const config = JSON.parse(await readFile(path, "utf8"));
  await change?.(config.clusters[1].cluster, config.users[1].user);
  await writeFile(path, JSON.stringify({ ...config, "current-context": "hub" }));
  return path;
}

/** A namespace on the hub, and the command for it. */
async function platform() {
  const namespace = await freshNamespace(world.hub);
  const argsOf = (line: string) => ["cluster", ...line.split(" "), "-n", namespace];
  const run = (line: string, path = kubeconfig) => keelson(argsOf(line), { kubeconfig: path });
  const secret = (name = "eu") => world.admin.client.find("Secret", { namespace, name });
  const stored = async (name = "eu") => load(atob((await secret(name))!.data!.kubeconfig));
  return {
    ...{ namespace, argsOf, run, secret, stored },
    json: async (line: string, path?: string) => {
      const { code, stdout, stderr } = await run(`${line} -o json`, path);
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    /** What the target has of the accounts that were made for this namespace. */
    accounts: async () => {
      const { items } = await target.client.list("ServiceAccount", { namespace: "keelson-access" });
      return items.filter((it) =>
        JSON.stringify(it.metadata.annotations ?? "").includes(namespace),
      );
    },
  };
}

async function kindsOf({ name }) {
  const kinds = ["ServiceAccount", "Secret", "ClusterRoleBinding", "RoleBinding"] as const;
  const query = { labelSelector: `keelson.dev/account=${name}` };
  const lists = await Promise.all(kinds.map((kind) => target.client.list(kind, query)));
  return lists.flatMap(({ items }) => items.map(({ kind }) => kind));
}

async function mayReadSecrets(account, namespace: string) {
  const user = `system:serviceaccount:${account.namespace}:${account.name}`;
  const { status } = await target.client.create({
    apiVersion: "authorization.k8s.io/v1",
    kind: "SubjectAccessReview",
    spec: { user, resourceAttributes: { verb: "get", resource: "secrets", namespace } },
  });
  return status.allowed;
}

const refused = (message: RegExp) => ({ code: 2, stderr: expect.stringMatching(message) });
const whole = ["ServiceAccount", "Secret", "ClusterRoleBinding"];

// The tests follow one cluster through its life, in order.
describe("a cluster of a Fleet", () => {
  let hub: Awaited<ReturnType<typeof platform>>, targetNamespace: string, account;
  const member = () => target.client.find("ConfigMap", { namespace: targetNamespace, name: "a" });

  it("is added with a plugin's login and an authority in a file, and needs neither again", async () => {
    [hub, targetNamespace] = [await platform(), await freshNamespace()];
    await world.admin.client.create({
      ...fleetKind,
      metadata: { namespace: hub.namespace, name: "shop" },
      spec: {
        clusters: { matchLabels: { env: "prod" } },
        departure: "Delete",
        departureDelay: "0s",
        template: {
          targetNamespace,
          source: { inline: [configMap("a", { region: "${keelson.region}" })] },
        },
      },
    });
    const cloud = await contextsWith("cloud", async (cluster, user) => {
      await writeFile(join(folder, "ca.pem"), atob(cluster["certificate-authority-data"]));
      Object.assign(cluster, {
        "certificate-authority": "ca.pem",
        "certificate-authority-data": "",
      });
      const apiVersion = "client.authentication.k8s.io/v1";
      const answer = { apiVersion, kind: "ExecCredential", status: { token: user.token } };
      const exec = { apiVersion, command: "echo", args: [JSON.stringify(answer)] };
      Object.assign(user, { token: "", exec });
    });
    const line = "add eu --from-context eu --label env=prod --label ring=1 --variable region=eu";
    const { code, stdout, stderr } = await hub.run(line, cloud);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toMatch(/Rights +cluster-admin on the whole cluster[^]*Fleets +shop/);
    const { users } = await hub.stored();
    expect(Object.keys(users[0].user)).toEqual(["token"]);
    expect(stdout + JSON.stringify((await hub.secret())!.metadata)).not.toContain(
      users[0].user.token,
    );
    await eventually(async () => expect((await member())?.data).toEqual({ region: "eu" }));
  });

  it("is not written by a second run, and keeps the labels that a run does not name", async () => {
    const before = await hub.secret();
    const again = await hub.json("add eu --from-context eu");
    expect([again.action, await hub.secret()]).toEqual(["unchanged", before]);
    account = again.account;
    const { labels, variables } = await hub.json("add eu --from-context eu --label ring-");
    expect([labels, variables]).toEqual([{ env: "prod" }, { region: "eu" }]);
  });

  it("does not leave the Fleet unasked, nor come to be another cluster", async () => {
    const before = await hub.secret();
    expect(await hub.run("add eu --from-context eu --label env=dev")).toMatchObject(
      refused(/leaves the Fleet shop, which DELETES its set[^]*add --yes/),
    );
    expect(await hub.run("add eu --from-context hub")).toMatchObject(refused(/another cluster/));
    expect(await hub.secret()).toEqual(before);
  });

  it("has its rights narrowed and its token replaced, and stays narrow", async () => {
    const before = await hub.stored();
    await hub.json(
      `add eu --from-context eu --role admin --namespaces ${targetNamespace} --rotate`,
    );
    expect((await hub.stored()).users).not.toEqual(before.users);
    expect((await hub.json("add eu --from-context eu")).action).toBe("unchanged");
    expect(await kindsOf(account)).toEqual(["ServiceAccount", "Secret", "RoleBinding"]);
    await eventually(async () => expect(await mayReadSecrets(account, "default")).toBe(false));

    await target.client.delete("ConfigMap", { namespace: targetNamespace, name: "a" });
    await eventually(async () => expect(await member()).toBeDefined());
  });

  it("is listed with its Manifests, and completed, without a read of its credential", async () => {
    const query = { namespace: hub.namespace, name: "shop.eu" };
    await eventually(async () =>
      expect((await world.admin.client.get(manifestKind, query)).status.state).toBe("Ready"),
    );
    const link = await startLink(world.hub);
    onTestFinished(() => link.close());
    const { stdout } = await hub.run("list", link.kubeconfig);
    expect(stdout).toMatch(/^eu +1 ready +https:\S+ +env=prod$/m);
    const reads = link.requests.filter(({ path }) => path.includes("/secrets"));
    expect(reads.map(({ headers }) => headers.accept)).toEqual([
      expect.stringContaining("as=PartialObjectMetadata"),
    ]);
    const line = `keelson cluster remove -n ${hub.namespace} `;
    const env = holding(completionLimit);
    expect((await keelson(["__complete", line], { kubeconfig, env })).stdout).toBe("words\neu\n");
  });

  it("is removed only when confirmed, and keeps its set although the Fleet says Delete", async () => {
    expect(await hub.run("remove eu")).toMatchObject(
      refused(/Fleet shop loses the cluster: its set \S+ stays[^]*not be revoked[^]*add --yes/),
    );
    expect(await hub.run("remove eu --yes --from-context hub")).toMatchObject(
      refused(/may be another cluster/),
    );
    expect((await hub.json("remove eu --yes --from-context eu")).revoked).toBe(true);
    expect([await hub.secret(), await kindsOf(account)]).toEqual([undefined, []]);

    // The Fleet holds the departure of its last cluster, which a Secret would make a deletion.
    expect(await hub.run("add eu --from-context eu")).toMatchObject(refused(/DELETES its set/));
    const fleet = { namespace: hub.namespace, name: "shop" };
    const token = await eventually(async () => {
      const { status } = await world.admin.client.get(fleetKind, fleet);
      return /allow-departures=(\w+)/.exec(JSON.stringify(status))![1];
    });
    const patch = { metadata: { annotations: { "keelson.dev/allow-departures": token } } };
    await world.admin.client.patch(fleetKind, { ...fleet, patch });
    const query = { namespace: hub.namespace, name: "shop.eu" };
    await eventually(async () =>
      expect(await world.admin.client.find(manifestKind, query)).toBeUndefined(),
    );
    expect(await member()).toBeDefined();
  });
});

it("revokes a credential with itself, and none that another name or a copy uses", async () => {
  const [a, b] = [await platform(), await platform()];
  const first = await a.json("add eu --from-context eu");
  const second = await b.json("add eu --from-context eu");
  const { metadata, ...copy } = (await b.secret())!;
  const { labels, annotations } = metadata;
  const place = { namespace: a.namespace, name: "copy" };
  await world.admin.client.create({ ...copy, metadata: { ...place, labels, annotations } });

  const { revoked, commands } = await a.json("remove copy --yes");
  expect([revoked, (await a.json("remove eu --yes")).revoked]).toEqual([false, true]);
  await eventually(async () => expect(await kindsOf(first.account)).toEqual([]));
  expect(await kindsOf(second.account)).toEqual(whole);

  for (const command of commands) await kubectl(sharedSandbox(), command.split(" ").slice(3));
  expect(await kindsOf(second.account)).toEqual([]);
});

it("stores no credential that it could not try, and keeps the route that it was given", async () => {
  const hub = await platform();
  const { port, release } = await refusingPort();
  onTestFinished(release);
  const server = `https://127.0.0.1:${port}`;
  const line = `add eu --from-context eu --server ${server} --tls-server-name kubernetes`;
  expect(await hub.run(line)).toMatchObject(refused(/does not work at[^]*--skip-server-check/));
  expect([await hub.secret(), await hub.accounts()]).toEqual([undefined, []]);

  await hub.json(`${line} --skip-server-check`);
  expect((await hub.json("add eu --from-context eu")).action).toBe("unchanged");
  expect((await hub.stored()).clusters[0].cluster).toMatchObject({
    server,
    "tls-server-name": "kubernetes",
  });

  const proxy = await startProxy({ login: "me:hunter2" });
  const proxyUrl = `${proxy.url}/`;
  const { code, stdout, stderr } = await hub.run(
    `add eu --from-context eu --server ${sharedSandbox().server} --proxy-url ${proxyUrl}`,
  );
  expect([code, proxy.seen.length > 0]).toEqual([0, true]);
  expect(stdout + stderr + JSON.stringify((await hub.secret())!.metadata)).not.toContain("hunter2");
  expect((await hub.stored()).clusters[0].cluster["proxy-url"]).toBe(proxyUrl);
});

it("takes over no Secret or account of someone else's, and no role that is missing", async () => {
  const hub = await platform();
  const { client } = world.admin;
  const [namespace, labels] = [hub.namespace, { "keelson.dev/cluster": "", env: "prod" }];
  await client.create({ kind: "Secret", metadata: { namespace, name: "password" } });
  await client.create(await clusterSecret(namespace, "eu", sharedSandbox().kubeconfig, { labels }));
  const { metadata } = await client.get("Namespace", { name: namespace });
  const name = accountNameOf(metadata.uid!, { namespace, name: "taken" });
  await target.client.create({ kind: "ServiceAccount", metadata: { namespace: "default", name } });
  for (const [line, message] of Object.entries({
    "add password --from-context eu --adopt": /is not a cluster's/,
    "remove password --yes": /is not a cluster's/,
    "add eu --from-context eu": /pass --adopt/,
    "add eu --from-context hub --adopt": /leads to another cluster/,
    "add taken --from-context eu --account-namespace default": /ServiceAccount\S+ exists/,
    "add typo --from-context eu --role amdin": /no ClusterRole amdin/,
  }))
    expect(await hub.run(line), line).toMatchObject(refused(message));
  expect(await hub.accounts()).toEqual([]);
  expect((await hub.json("add eu --from-context eu --adopt")).labels).toEqual({ env: "prod" });
});

it("finishes, or takes back, what a killed run began", async () => {
  const hub = await platform();
  const link = await startLink(world.hub);
  onTestFinished(() => link.close());
  const linked = await contextsWith("linked", undefined, link);
  for (const name of ["eu", "left"]) {
    const child = spawnKeelson(hub.argsOf(`add ${name} --from-context eu`), { kubeconfig: linked });
    link.intercept((it) => (isWrite(it) ? (child.process.kill("SIGKILL"), "stall") : undefined));
    expect((await child.exited).signal).toBe("SIGKILL");
  }
  expect(await hub.accounts()).toHaveLength(2);
  const { account } = await hub.json("add eu --from-context eu");
  await hub.json("remove left --yes --from-context eu");
  expect(await hub.accounts()).toMatchObject([{ metadata: { name: account.name } }]);
  expect(await kindsOf(account)).toEqual(whole);
});

it("gives a team's namespace its rights in the documented step, and nothing beyond", async () => {
  const namespace = await freshNamespace(world.hub);
  const page = await readFile(
    new URL("../../../docs/guides/install-the-controller.md", import.meta.url),
    "utf8",
  );
  const [, step] = /^kubectl (.*create rolebinding.*)$/m.exec(page)!;
  await kubectl(world.hub, step.replaceAll("team-a", namespace).split(" "));
  const team = await connect({
    kubeconfig: await certificateKubeconfig(world.hub, "someone", [namespace]),
  });
  onTestFinished(() => team.close());
  const outcomeOf = async (name: string, targetNamespace: string, state: string) => {
    const source = { inline: [configMap(name)] };
    const spec = { serviceAccountName: "deployer", targetNamespace, source };
    await eventually(() =>
      team.client.apply({ ...manifestKind, metadata: { namespace, name }, spec }),
    );
    await eventually(async () =>
      expect((await team.client.get(manifestKind, { namespace, name })).status.state).toBe(state),
    );
    return world.admin.client.find("ConfigMap", { namespace: targetNamespace, name });
  };
  expect(await outcomeOf("own", namespace, "Ready")).toBeDefined();
  expect(await outcomeOf("beyond", "default", "Error")).toBeUndefined();
});
