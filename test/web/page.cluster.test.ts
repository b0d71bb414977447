// The tests share one hub, and each goes on from the one before.
import { readFile, writeFile } from "node:fs/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { fleetKind } from "../../src/controller/fleet/fleet-schema.js";
import { connect } from "../../src/index.js";
import { findBrowser, launchBrowser } from "../support/browser.js";
import { startChartRepository } from "../support/chart-repository.js";
import { installController, manifestKind, startController } from "../support/controller.js";
import { startLink } from "../support/link.js";
import { configMap, secret } from "../support/objects.js";
import { refusingPort } from "../support/ports.js";
import { access, bindingOf, roleOf } from "../support/rights.js";
import {
  freshNamespace,
  ownSandbox,
  serviceAccountKubeconfig,
  sharedSandbox,
} from "../support/sandbox.js";
import { eventually } from "../support/scenario.js";
import { checkAccessibility, openPage, section, shows, startUi } from "./scenario.js";

// The first run on a machine installs the browser. Here, unlike in a hook, that has no time limit.
const program = await findBrowser();
const hub = ownSandbox({ controllerManager: false });
let browser, ui, admin, controller, namespace: string;

beforeAll(async () => {
  [browser, ui, admin, namespace] = await Promise.all([
    launchBrowser(program),
    startUi(hub().kubeconfig),
    connect({ kubeconfig: hub().kubeconfig }),
    freshNamespace(hub()),
  ]);
});
afterAll(() => Promise.all([browser?.close(), ui?.stop(), controller?.stop(), admin?.close()]));

const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`;
const healthChecks = [
  { apiVersion: "v1", kind: "ConfigMap", current: "true", failed: "data.k == 'bad'" },
];
const patch = (kind, name, patch, more = {}) =>
  admin.client.patch(kind, { namespace, name, patch, ...more });

async function otherUi(kubeconfig: string, ...flags: string[]) {
  const other = await startUi(kubeconfig, ...flags);
  onTestFinished(async () => void (await other.stop()));
  return other;
}

describe("with no controller and no CRDs", () => {
  it("says what to do on an empty cluster, and then shows a set as it is applied", async () => {
    const page = await openPage(browser, ui);
    await shows(page.locator("main"), /There are no Fleets.*keelson install/s);
    await checkAccessibility(page);
    await page.getByRole("link", { name: "Sets", exact: true }).click();
    await shows(page.locator("main"), /There are no sets.*keelson apply/s);

    const set = admin.objectSet("blog", { namespace });
    await set.apply([configMap("blog", { k: "first" })]);
    await set.apply([configMap("blog", { k: markup })], { message: markup });
    await shows(section(page, "On this cluster"), /Healthy\s+blog.*1 object\s+#2/s);
    await checkAccessibility(page);
  });

  it("shows a set's objects, drift and changes, with their text as text", async () => {
    const page = await openPage(browser, ui, `/sets/${namespace}/blog`);
    await shows(section(page, "Objects"), /Current\s+ConfigMap blog/);
    await shows(section(page, "Drift"), /Every object is as/);
    await shows(section(page, "History"), markup);
    await shows(section(page, "Changes"), /\.data\.k\s+- first\s+\+ <img/);
    expect(await page.locator("main img, main b").count()).toBe(0);

    await patch("ConfigMap", "blog", { data: { k: "by hand" } }, { fieldManager: "kubectl-edit" });
    await shows(section(page, "Drift"), /\.data\.k\s+set by kubectl-edit.*- <img.*\+ by hand/s);
    await checkAccessibility(page);

    await page.getByLabel("From").selectOption("2");
    await page.reload();
    await shows(section(page, "Changes"), /They have the same objects/);
    await admin.client.delete("ConfigMap", { namespace, name: "blog" });
    await shows(section(page, "Objects"), /Not found\s+ConfigMap blog/);
  });

  it("keeps the token out of the address, and shows nothing without it", async () => {
    const page = await openPage(browser, ui, "/sets");
    await shows(page.locator("main"), "blog");
    expect(page.url()).toBe(`${ui.url.origin}/sets`);
    expect(await page.context().cookies()).toEqual([]);
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await shows(tab.locator("main"), "blog");

    const stranger = await openPage(browser, { url: new URL(ui.url.origin) }, "/sets");
    await shows(stranger.locator("main"), /This page needs its token/);
    expect(await stranger.locator("main").innerText()).not.toContain("blog");
    await stranger.goto(ui.url.href.replace("/#", "/sets#"));
    await shows(stranger.locator("main"), "blog");
  });

  it("never passes off old data as live, whichever connection breaks", async () => {
    const link = await startLink(hub());
    onTestFinished(link.close);
    const other = await otherUi(link.kubeconfig);
    const page = await openPage(browser, other, "/sets");
    await shows(page.locator("body"), /Live.*blog/s);

    let refused = 0;
    link.intercept(() => (refused++, "drop"));
    link.drop();
    await expect.poll(() => refused).toBeGreaterThan(0);
    await shows(page.locator("body"), /Not live.*Disconnected from the cluster.*blog/s);
    await checkAccessibility(page);
    await admin.objectSet("news", { namespace }).apply([configMap("news")]);
    link.intercept();
    await shows(page.locator("header"), "Live");
    expect(await page.locator("main").innerText()).toContain("news");

    await other.stop();
    await shows(page.locator("body"), /Not live.*Disconnected from keelson ui.*start it again/s);
  });
});

describe("with a controller", () => {
  const labels = (ring: string) => ({ "keelson.dev/cluster": "", ring });
  const addCluster = (name: string, ring: string, kubeconfig: string) =>
    admin.client.create(secret(name, { kubeconfig }, { namespace, labels: labels(ring) }));
  const release = (k: string) => ({
    inline: [configMap("app", { k }), secret("login", { password: `hidden-${k}` })],
  });
  const ship = (k: string) =>
    patch(fleetKind, "shop", { spec: { template: { source: release(k) } } });
  const statusOf = async () =>
    (await admin.client.get(fleetKind, { namespace, name: "shop" })).status;
  const openFleet = () => openPage(browser, ui, `/fleets/${namespace}/shop`);

  async function confirm(page, verb: string) {
    await page.getByRole("button", { name: `${verb} shop` }).click();
    await page.getByRole("dialog").getByRole("button", { name: verb }).click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
  }

  beforeAll(async () => {
    controller = await startController(await installController(hub()));
    await addCluster("canary", "canary", await readFile(hub().kubeconfig, "utf8"));
    await addCluster("eu", "prod", await readFile(sharedSandbox().kubeconfig, "utf8"));
    const template = { source: release("v1"), createNamespace: true, healthChecks };
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "hidden-applied" };
    await admin.client.create({
      ...fleetKind,
      metadata: { namespace, name: "shop", annotations },
      spec: { clusters: {}, template },
    });
    await eventually(async () => expect(await statusOf()).toMatchObject({ state: "Ready" }));
  });

  it("shows the matrix, and leads by keyboard to a set on a managed cluster", async () => {
    const page = await openPage(browser, ui);
    await page.getByRole("link", { name: "shop on eu: ready" }).waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("ring=prod");
    await page.getByRole("link", { name: "shop on canary" }).waitFor({ state: "detached" });
    await page.reload();
    await page.getByRole("link", { name: "shop on eu: ready" }).waitFor();
    expect(await page.getByRole("link", { name: "shop on canary" }).count()).toBe(0);

    for (const key of ["/", "Tab", "Tab", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await shows(page.locator("main"), /shop on eu.*Healthy.*ConfigMap app.*Every object is as/s);
    expect(page.url()).toBe(`${ui.url.origin}/manifests/${namespace}/shop.eu`);
    await page.goBack();
    await page.getByLabel("State").selectOption("failed");
    await shows(page.locator("main"), "Nothing matches");
  });

  it("tells what a rollout waits for, and promotes only the revision that was shown", async () => {
    const stages = [
      { name: "first", clusters: { matchLabels: { ring: "canary" } } },
      { name: "prod", clusters: {}, approval: "Manual" },
    ];
    await patch(fleetKind, "shop", { spec: { rollout: { stages } } });
    await ship("v2");
    const page = await openPage(browser, ui);
    await shows(section(page, "Rolling out"), /shop\s+Awaiting approval.*1 waiting/s);
    const { revision: shown } = await statusOf();
    await page.getByRole("button", { name: "Promote shop" }).click();
    const dialog = page.getByRole("dialog");
    await shows(dialog, new RegExp(`${shown}.*stage prod, which has 1 cluster`, "s"));

    await ship("v3");
    await expect.poll(statusOf).not.toMatchObject({ revision: shown });
    await dialog.getByRole("button", { name: "Promote" }).click();
    await shows(dialog, `and not ${shown}`);
    await checkAccessibility(page);
    await page.keyboard.press("Escape");
    expect((await statusOf()).lastRequest).toBeUndefined();

    await section(page, "Rolling out").getByRole("link", { name: "shop" }).click();
    await shows(section(page, "Stages and waves"), /first\s+Done.*prod\s+Awaiting approval/s);
    await checkAccessibility(page);
    await confirm(page, "Promote");
    await shows(section(page, "History"), /^History\s+\S+ \w+\s+Rolled out.*Approved/s);
  });

  it("pauses and resumes, but not before it is confirmed", async () => {
    const page = await openFleet();
    const isSuspended = async () =>
      (await admin.client.get(fleetKind, { namespace, name: "shop" })).spec.suspend;
    await page.getByRole("button", { name: "Pause shop" }).click();
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await isSuspended()).toBe(false);
    await confirm(page, "Pause");
    expect(await isSuspended()).toBe(true);
    await confirm(page, "Resume");
    expect(await isSuspended()).toBe(false);
  });

  it("tells what fails, where, since when and why, and rolls back and retries", async () => {
    const page = await openPage(browser, ui);
    await shows(section(page, "Failing"), "No failure is reported");
    await ship("bad");
    const cause = /shop\s+Halted.*since .*Failed on\s+canary.*ConfigMap\/\S+\/app/s;
    await shows(section(page, "Failing"), cause);
    await checkAccessibility(page);
    await page.getByRole("link", { name: "Clusters", exact: true }).click();
    await shows(page.locator("main"), /canary.*1 failed.*eu.*1 waiting/s);
    await checkAccessibility(page);
    await page.getByRole("link", { name: "canary", exact: true }).click();
    await shows(page.locator("main"), /Failed\s+shop.*ConfigMap\/\S+\/app/s);
    await checkAccessibility(page);

    await page.getByRole("link", { name: "Fleet shop" }).click();
    await confirm(page, "Roll back");
    await shows(section(page, "Clusters"), /Ready.*canary.*Ready.*eu/s);
    await shows(section(page, "History"), /Halted.*canary.*Rolled back/s);
    await confirm(page, "Retry");
    await shows(section(page, "History"), /Rolled back.*Retried.*Halted/s);
  });

  it("keeps an automatic rollback and its cause in sight, after the clusters have recovered", async () => {
    const page = await openPage(browser, ui);
    await patch(fleetKind, "shop", { spec: { rollout: { rollback: true } } });
    await page.getByRole("link", { name: "shop on canary: ready" }).waitFor();
    await shows(section(page, "Failing"), /shop\s+Rolled back.*canary.*ConfigMap\/\S+\/app/s);
    await ship("v4");
    await confirm(page, "Promote");
    await shows(section(page, "Failing"), "No failure is reported");
  });

  it("tells once of a cluster that does not answer, and of its set that it cannot be read", async () => {
    const { port, release } = await refusingPort();
    onTestFinished(release);
    const kubeconfig = await readFile(hub().kubeconfig, "utf8");
    const stringData = {
      kubeconfig: kubeconfig.replace(hub().server, `https://127.0.0.1:${port}`),
    };
    await admin.client.create(secret("far", stringData, { namespace }));
    for (const name of ["dns", "ntp"]) {
      const spec = { source: { inline: [configMap(name)] }, cluster: { secret: "far" } };
      await admin.client.create({ ...manifestKind, metadata: { namespace, name }, spec });
    }
    const page = await openPage(browser, ui, "/?state=unreachable");
    await shows(
      section(page, "Failing"),
      /^Failing\s+1\s+far\s+Unreachable.*Affects(\s+(dns|ntp)){2}/s,
    );
    await page.getByRole("link", { name: "dns" }).click();
    await shows(page.locator("main"), /The set's cluster cannot be read/);
  });

  it("sends no kubeconfig, no inline Secret, and no value that a Fleet read from a Secret", async () => {
    const files = (k) => ({ "app.json": JSON.stringify(configMap("private", { k })) });
    await admin.client.create(secret("files", files("hidden-one"), { namespace }));
    const template = { source: { secret: { name: "files" } } };
    const spec = { clusters: { matchLabels: { ring: "canary" } }, template };
    await admin.client.create({ ...fleetKind, metadata: { namespace, name: "private" }, spec });
    const valueOf = async (name: string) =>
      (await admin.client.find("ConfigMap", { namespace, name }))?.data.k;
    await expect.poll(() => valueOf("private")).toBe("hidden-one");
    await patch("Secret", "files", { stringData: files("hidden-two") });
    await expect.poll(() => valueOf("private")).toBe("hidden-two");

    const repository = await startChartRepository();
    await repository.publish({
      "templates/app.yaml": JSON.stringify(configMap("charted", { k: "{{ .Values.k }}" })),
      "templates/NOTES.txt": "hidden-note",
    });
    const values = (k) => ({ "values.yaml": `k: ${k}` });
    await admin.client.create(secret("values", values("hidden-one"), { namespace }));
    const source = { chart: { repo: repository.url, name: "shop", version: "1.0.0" } };
    await admin.client.create({
      ...fleetKind,
      metadata: { namespace, name: "charted" },
      spec: { ...spec, template: { source, valuesFrom: [{ secret: "values" }] } },
    });
    await expect.poll(() => valueOf("charted")).toBe("hidden-one");
    await patch("Secret", "values", { stringData: values("hidden-two") });
    await expect.poll(() => valueOf("charted")).toBe("hidden-two");

    let sent = "";
    for (const [kind, name, field] of [
      ["manifests", "shop.eu", ".stringData.password"],
      ["manifests", "private.canary", ".data.k"],
      ["sets", "private", ".data.k"],
      ["manifests", "charted.canary", ".data.k"],
    ]) {
      const query = String(new URLSearchParams({ kind, namespace, name }));
      const updates = await ui.listen(query);
      await expect.poll(() => updates().some(({ set }) => set?.drift)).toBe(true);
      const headers = { authorization: ui.authorization };
      const { body } = await ui.call(`/api/diff?${query}&from=1&to=2`, { headers });
      expect(body).toMatch(field);
      sent += body + JSON.stringify(updates());
    }
    expect(sent).not.toMatch(new RegExp(`hidden|${btoa("hidden")}`));
    for (const { kubeconfig } of [hub(), sharedSandbox()]) {
      const text = await readFile(kubeconfig, "utf8");
      expect(sent).not.toContain(JSON.parse(text).users[0].user.token);
      expect(sent).not.toContain(btoa(text).slice(0, 40));
    }
  });

  it("serves a user with rights in one namespace, and says what those do not allow", async () => {
    const kubeconfig = await serviceAccountKubeconfig(hub(), namespace, "viewer");
    const stranger = await openPage(browser, await otherUi(kubeconfig));
    await shows(
      stranger.locator("main"),
      /You may not list Fleets, Manifests, and sets.*-n NAMESPACE/s,
    );
    expect(await stranger.locator("main").innerText()).not.toMatch(/No failure|no Fleets/);
    await checkAccessibility(stranger);

    const role = roleOf("viewer", ["get", "list", "watch"], ["fleets", "manifests"]);
    await admin.manager.apply(
      [role, bindingOf("viewer", { kind: "ServiceAccount", namespace, name: "viewer" })],
      { namespace },
    );
    await using viewer = await connect({ kubeconfig });
    await access(viewer, { namespace, verb: "watch", group: "keelson.dev", resource: "fleets" });
    const config = JSON.parse(await readFile(kubeconfig, "utf8"));
    config.contexts[0].context.namespace = namespace;
    await writeFile(kubeconfig, JSON.stringify(config));
    const page = await openPage(browser, await otherUi(kubeconfig));
    await shows(page.locator("main"), `Only the namespace ${namespace}`);
    await page.getByRole("link", { name: "shop", exact: true }).click();
    await page.getByRole("button", { name: "Roll back shop" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Roll back" }).click();
    await shows(page.getByRole("dialog"), /cannot patch resource "fleets"/);
    await page.keyboard.press("Escape");
    await section(page, "Clusters").getByRole("link", { name: "eu", exact: true }).click();
    await shows(page.locator("main"), /You may not read this set.*get the Secret eu/s);
  });
});
