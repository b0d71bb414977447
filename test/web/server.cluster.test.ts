import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../src/index.js";
import { scratchFolder } from "../support/chart-repository.js";
import { chartOf } from "../support/charts.js";
import { keelson } from "../support/command.js";
import { configMap, deployment, secret } from "../support/objects.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";
import { eventually } from "../support/scenario.js";
import { ageKey, encrypt } from "../support/sops.js";
import { startUi } from "./scenario.js";

let ui, admin, namespace: string;
beforeAll(async () => {
  const { kubeconfig } = sharedSandbox();
  namespace = await freshNamespace();
  [ui, admin] = await Promise.all([startUi(kubeconfig, "-n", namespace), connect({ kubeconfig })]);
});
afterAll(async () => {
  await admin.close();
  const { code, stderr } = await ui.stop();
  expect(code).toBe(0);
  expect(stderr).not.toContain(ui.token);
});

const steer = (body: string, headers = {}) =>
  ui.call("/api/steer", {
    method: "POST",
    body,
    headers: { authorization: ui.authorization, origin: ui.url.origin, ...headers },
  });

describe("the server", () => {
  it("listens on loopback alone, and prints its token where no request carries it", async () => {
    expect(ui.url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}$/);
    const port = Number(ui.url.port).toString(16).toUpperCase().padStart(4, "0");
    const listeners = (await readFile("/proc/net/tcp", "utf8")).match(/\w+:\w+(?= 0+:0000 0A)/g);
    expect(listeners).toContain(`0100007F:${port}`);
  });

  it("says what to do when its port is taken", async () => {
    const { code, stderr } = await keelson(["ui", "--port", ui.url.port], sharedSandbox());
    expect(code).toBe(2);
    expect(stderr).toMatch(/address already in use.*choose another --port/);
  });

  it.each(["live", "diff", "steer", "other"])("needs the token for %s", async (name) => {
    const method = name === "steer" ? "POST" : "GET";
    const wrong = [{}, { authorization: `${ui.authorization}x` }, { cookie: `token=${ui.token}` }];
    for (const given of wrong) {
      const headers = { origin: ui.url.origin, ...given };
      const { status } = await ui.call(`/api/${name}?token=${ui.token}`, { method, headers });
      expect(status).toBe(401);
    }
  });

  it("refuses another Host or Origin, even with the token", async () => {
    const { authorization, url } = ui;
    const statusOf = async (path, headers, method = "GET") =>
      (await ui.call(path, { method, headers: { authorization, ...headers } })).status;
    expect(await statusOf("/", { host: `localhost:${url.port}` })).toBe(200);
    for (const path of ["/", "/api/live"]) {
      expect(await statusOf(path, { host: `example.invalid:${url.port}` })).toBe(403);
      for (const origin of ["null", "http://example.invalid", "http://127.0.0.1:1"])
        expect(await statusOf(path, { origin })).toBe(403);
    }
    expect(await statusOf("/api/steer", {}, "POST")).toBe(403);
  });

  it("serves a page with no data and no inline code, under a strict policy", async () => {
    const { headers, body } = await ui.call(`/sets/${namespace}/shop`);
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*|http|data:/);
    expect(headers).toMatchObject({
      "referrer-policy": "no-referrer",
      "cache-control": "no-store",
    });
    expect(headers["set-cookie"]).toBeUndefined();
    expect(body).not.toMatch(new RegExp(`${namespace}|${ui.token}|<style|<script[^>]*>[^<]`));
  });

  it.each([
    ["is too long", JSON.stringify({ name: "x".repeat(5000) }), /at most 4096 bytes/],
    ["is not JSON", "{", /not JSON/],
    ["is unknown", '{"namespace":"a","name":"b","action":"delete"}', /no valid action/],
    ["names no revision", '{"namespace":"a","name":"b","action":"rollback"}', /no valid revision/],
  ])("refuses an action that %s", async (_, sent, message) => {
    const { status, body } = await steer(sent);
    expect(status).toBe(400);
    expect(body).toMatch(message);
  });
});

describe("the live stream", () => {
  it("sends only what has changed, also to a page that comes back", async () => {
    const apply = (name) => admin.objectSet(name, { namespace }).apply([configMap(name)]);
    const healthy = (updates) =>
      updates
        .flatMap(({ changes }) => changes)
        .flatMap(([table, , row]) =>
          table === "sets" && row?.outcome === "Healthy" ? row.name : [],
        );
    const first = await ui.listen();
    await apply("one");
    await expect.poll(() => healthy(first())).toContain("one");
    const { version } = first().at(-1);
    await apply("two");
    const second = await ui.listen(`since=${version}`);
    await expect.poll(() => healthy(second())).toEqual(["two"]);
    await admin.objectSet("one", { namespace }).delete();
    await expect
      .poll(() => second().flatMap(({ changes }) => changes))
      .toContainEqual(["sets", `${namespace}/one`, null]);
  });

  it("tells that a Secret or a chart's password changed, and never to what", async () => {
    const set = admin.objectSet("vault", { namespace });
    for (const at of [1, 2]) {
      const objects = [
        secret("login", { password: `hidden-secret-${at}` }),
        secret(`only-in-${at}`, { password: `hidden-single-${at}` }),
        configMap("app", {
          copy: `--login hidden-secret-${at}`,
          setting: "{{ .Values.apiToken }}",
          colour: `blue-${at}`,
        }),
      ];
      const notes = { "templates/NOTES.txt": "hidden-note" };
      const chart = chartOf(objects, { apiToken: `hidden-value-${at}` }, notes);
      await set.apply({ objects: [], chart }, { message: "from https://me:hidden-url@host/x" });
    }
    const copy = { "kubectl.kubernetes.io/last-applied-configuration": '{"a":"hidden-applied"}' };
    const edit = (kind, name, patch) => admin.client.patch(kind, { namespace, name, patch });
    await edit("Secret", "login", { stringData: { password: "hidden-edited" } });
    await edit("ConfigMap", "app", { metadata: { annotations: copy }, data: { setting: null } });

    const query = `kind=sets&namespace=${namespace}&name=vault`;
    const updates = await ui.listen(query);
    const drift = () => updates().findLast(({ set }) => set?.drift)?.set.drift;
    await expect.poll(drift).toHaveLength(2);
    const { fields } = drift().find(({ subject }) => subject.endsWith("login"));
    expect(fields.flatMap(({ lines }) => lines)).toEqual(['-"*** (declared)"', '+"*** (live)"']);
    const headers = { authorization: ui.authorization };
    const { body } = await ui.call(`/api/diff?${query}&from=1&to=2`, { headers });
    const changes = JSON.parse(body).flatMap(({ fields }) => fields.map((it) => it.field));
    expect(changes).toEqual(
      expect.arrayContaining([
        ".stringData.password",
        ".data.copy",
        ".data.setting",
        ".data.colour",
      ]),
    );
    expect(body).toContain('["-blue-1","+blue-2"]');
    expect(body + JSON.stringify(updates())).not.toMatch(new RegExp(`hidden|${btoa("hidden")}`));
  });

  it.for([10, 0])(
    "masks a decrypted value in health and in diffs, with a history of %i",
    async (history) => {
      const name = `sops-${history}`;
      const [key, folder] = await Promise.all([ageKey(), scratchFolder()]);
      const { kubeconfig } = sharedSandbox();
      for (const at of [1, 2]) {
        const object = deployment(name, {
          fail: "image-pull",
          image: `example.invalid/hidden-image:${at}`,
        });
        const file = join(folder, "web.json");
        await writeFile(
          file,
          await encrypt(JSON.stringify(object), key, { name: file, regex: "^image$" }),
        );
        const args = [
          "apply",
          name,
          "-n",
          namespace,
          "-f",
          file,
          "--no-wait",
          `--history=${history}`,
        ];
        const { stderr, code } = await keelson(args, {
          kubeconfig,
          env: { SOPS_AGE_KEY: key.identity },
        });
        expect(code, stderr).toBe(0);
      }
      await eventually(async () => {
        const { items } = await admin.client.list("Pod", {
          namespace,
          labelSelector: `app=${name}`,
        });
        expect(JSON.stringify(items)).toMatch(/Back-off pulling image[^,]*hidden-image:2/);
      });

      const query = `kind=sets&namespace=${namespace}&name=${name}`;
      const updates = await ui.listen(query);
      const message = () =>
        updates().findLast(({ set }) => set?.drift)?.set.read.objects[0].message;
      await expect.poll(message).toMatch(history ? /ImagePullBackOff.*\*\*\*/ : /^not shown/);
      const headers = { authorization: ui.authorization };
      const { body } = await ui.call(`/api/diff?${query}&from=1&to=2`, { headers });
      expect(body).toMatch(history ? /\.image".*\*\*\*/ : /NotFound/);
      expect(body + JSON.stringify(updates())).not.toContain("hidden");
    },
  );
});
