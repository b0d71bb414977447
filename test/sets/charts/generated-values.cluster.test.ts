import { gunzipSync } from "node:zlib";
import { describe, it } from "vitest";
import { chartOf, objectWrites, unreadable } from "../../support/charts.js";
import { isWrite, outage } from "../../support/link.js";
import {
  claim,
  configMap,
  deployment,
  hookOf,
  job,
  secret,
  statefulSet,
  using,
} from "../../support/objects.js";
import { freshNamespace, sharedSandbox } from "../../support/sandbox.js";
import { failure, outcomes, scenario } from "../../support/scenario.js";

/** Draws one password for all the templates of a render. */
const drawn = "{{ $_ := set .Values `p` (.Values.p | default (randAlphaNum 16)) }}{{ .Values.p }}";
const db = secret("db", { password: drawn });
const web = deployment("web");
web.spec.template.metadata.annotations = { checksum: "{{ randAlphaNum 8 }}" };
const textsIn = ({ data }) =>
  Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
const numbersOf = async (set) => (await set.history()).revisions.map((it) => it.revision);

describe.concurrent("a generated password", () => {
  const store = using(
    deployment("store"),
    { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] },
    { envFrom: [{ secretRef: { name: "db" } }] },
  );
  const client = secret("client", {
    url: `db://${drawn}@store`,
    basic: drawn.replace("{{ .Values.p }}", "Basic {{ printf `u:%s` .Values.p | b64enc }}"),
  });
  const withStore = chartOf([configMap("app"), claim("data"), db, client, store]);

  it.for([
    ["a deletion", (set) => set.delete()],
    ["a rollback", (set) => set.rollback({ maxDeletes: "100%" })],
  ])("that %s kept for a volume is used again", async ([, remove], t) => {
    const { set, live } = await scenario(t);
    await set.apply(chartOf([configMap("app")]));
    await set.apply(withStore);
    const { password } = textsIn(await live("Secret", "db"));
    await remove(set);
    t.expect(await live("Secret", "client")).toBeUndefined();
    await set.apply(withStore);
    t.expect(textsIn(await live("Secret", "db"))).toEqual({ password });
    t.expect(textsIn(await live("Secret", "client"))).toEqual({
      url: `db://${password}@store`,
      basic: `Basic ${btoa(`u:${password}`)}`,
    });
  });

  it("stays through an upgrade, with its copies, until a rerender is asked for", async (t) => {
    const { set, live } = await scenario(t);
    const shop = (host, other = "old") =>
      chartOf(
        [
          db,
          secret("client", { url: `db://${drawn}@{{ .Values.host }}`, at: "{{ now.UTC }}" }),
          secret("other", { url: "db://{{ randAlphaNum 16 }}@{{ .Values.other }}" }),
        ],
        { host, other },
      );
    const texts = async (name) => textsIn(await live("Secret", name));
    await set.apply(shop("old"));
    const [{ password }, before] = [await texts("db"), await texts("client")];
    t.expect(outcomes(await set.apply(shop("new")))).toEqual({ "Secret/client": "configured" });
    const { url, at } = await texts("client");
    t.expect([url, at > before.at]).toEqual([`db://${password}@new`, true]);

    const { message } = await failure(set.apply(shop("new", "new")));
    t.expect(message).toMatch(/would generate url of Secret\/other anew.*rerender/);
    await set.apply(shop("new", "new"), { rerender: true });
    const renewed = await texts("db");
    t.expect(renewed).not.toEqual({ password });

    // A Manifest asks with a new text, and only once.
    await set.apply({ ...shop("a", "new"), rerender: "today" });
    const asked = await texts("db");
    t.expect(asked).not.toEqual(renewed);
    await set.apply({ ...shop("b", "new"), rerender: "today" });
    t.expect(await texts("db")).toEqual(asked);
  });

  it("is named when it stays, and refused if it may be a ciphertext of a new one", async (t) => {
    const { set } = await scenario(t);
    const sealed = secret("db", { sealed: "{{ encryptAES `key` .Values.password }}" });
    const warnings = [];
    const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
    for (const values of [{ password: "first" }, { password: "first", size: 2 }])
      await set.apply(chartOf([sealed], values), { onEvent });
    t.expect(warnings).toEqual(["kept the generated passwords in sealed of Secret/db"]);
    const { message } = await failure(set.apply(chartOf([sealed], { password: "second" })));
    t.expect(message).toMatch(/sealed of Secret\/db.*ciphertext.*--rerender.*made anew/);
  });

  it("is not replaced with the hash that stands beside it", async (t) => {
    const { set } = await scenario(t);
    const conf = secret("db", { conf: "{{ randAlphaNum 16 }} {{ htpasswd `admin` `given` }}" });
    await set.apply(chartOf([conf], { size: 1 }));
    const { message } = await failure(set.apply(chartOf([conf], { size: 2 })));
    t.expect(message).toContain("would generate conf of Secret/db anew");
  });

  it("that was kept outlasts a reinstall that failed", async (t) => {
    const { set, live } = await scenario(t);
    const migrate = job("migrate", { metadata: hookOf("pre-install") });
    const shop = (n) => chartOf([claim("data"), db, store, migrate], { n });
    await set.apply(shop(1));
    const { data } = await live("Secret", "db");
    await set.delete();
    const stop = new AbortController();
    const onEvent = ({ type }) => type === "waiting" && stop.abort();
    await failure(set.apply(shop(1), { onEvent, signal: stop.signal }));
    await set.apply(shop(2));
    t.expect((await live("Secret", "db")).data).toEqual(data);
  });

  it("stays when an orphaned set is adopted, which runs no install hook", async (t) => {
    const { set, live, link } = await scenario(t);
    const shop = chartOf([db, deployment("web"), job("init", { metadata: hookOf("pre-install") })]);
    const state = async () => [
      (await live("Secret", "db")).data,
      (await live("Deployment", "web")).spec,
    ];
    await set.apply(shop);
    const before = await state();
    await set.delete({ orphan: true });
    link.requests.length = 0;
    t.expect((await failure(set.apply(shop, { adopt: true }))).message).toContain("--no-hooks");
    t.expect(link.writes()).toEqual([]);
    await set.apply(shop, { adopt: true, hooks: false });
    t.expect(await state()).toEqual(before);
  });

  it("stays with all else that was generated, where a stored render is not trusted", async (t) => {
    const { set, link } = await scenario(t);
    const hash = secret("hash", { users: "{{ htpasswd `admin` `given` }}" });
    const shop = chartOf([db, hash, web, configMap("hook", undefined, hookOf("pre-upgrade"))]);
    await set.apply(shop);
    link.requests.length = 0;
    const revisions = { trusts: () => false, record: async () => {} };
    await set.apply(shop, { reconcile: { revisions } });
    await set.apply(unreadable(shop));
    t.expect(objectWrites(link)).toEqual([]);
  });

  it("stays under other values, but no hash of theirs does, and none is lost", async (t) => {
    const { set, live } = await scenario(t);
    const data = {
      password: drawn,
      url: `db://${drawn}@{{ .Values.host }}`,
      other: "db://{{ randAlphaNum 16 }}@{{ .Values.other }}",
      users: "{{ htpasswd `admin` .Values.host }}",
      key: "{{ genPrivateKey `ed25519` | splitList `-----` | compact | join `-----` | nospace | printf `-----BEGIN %s` }}",
    };
    const shop = (host, other) => chartOf([secret("db", data)], { host, other });
    await set.apply(shop("old", "old"));
    const before = textsIn(await live("Secret", "db"));
    await set.delete({ orphan: true });
    const refused = await failure(set.apply(shop("new", "new"), { adopt: true }));
    t.expect(refused.message).toContain("would generate other of Secret/db anew");
    await set.apply(shop("new", "old"), { adopt: true });
    const { users, ...rest } = textsIn(await live("Secret", "db"));
    t.expect(users).not.toBe(before.users);
    t.expect({ ...rest, users: before.users }).toEqual({
      ...before,
      url: `db://${before.password}@new`,
    });
  });

  it("that was rotated stays if the chart reads it with lookup, and no other does", async (t) => {
    const { set, live, tamper, link } = await scenario(t);
    const read =
      "{{ with lookup `v1` `Secret` .Release.Namespace `read` }}{{ .data.password | b64dec }}{{ else }}{{ randAlphaNum 16 }}{{ end }}";
    const hook = configMap("hook", undefined, hookOf("pre-upgrade"));
    const shop = chartOf([db, secret("read", { password: read }), web, hook]);
    await set.apply(shop);
    const { data } = await live("Secret", "db");
    const rotated = { data: { password: btoa("rotated-by-hand") } };
    await tamper("Secret", "db", rotated);
    await set.apply(unreadable(shop));
    await tamper("Secret", "read", rotated);
    link.requests.length = 0;
    await set.apply(shop);
    t.expect(link.writes()).toEqual([]);
    await set.apply({ ...shop, values: { size: 2 } });
    await set.rollback();
    t.expect(await live("Secret", "read")).toMatchObject(rotated);
    t.expect((await live("Secret", "db")).data).toEqual(data);
  });
});

describe.concurrent("the password of a renamed Secret", () => {
  const readBack = (name) =>
    `{{ with lookup \`v1\` \`Secret\` .Release.Namespace \`${name}\` }}{{ .data.password | b64dec }}{{ else }}${drawn}{{ end }}`;
  const shop = (
    name,
    { password = drawn, key = "password", variable = "P", owner = "db", values = {} } = {},
  ) => {
    const env = [{ name: variable, valueFrom: { secretKeyRef: { name, key } } }];
    const objects = [
      secret(name, { name, [key]: password }),
      using(statefulSet(owner), {}, { env }),
    ];
    return chartOf([configMap("a"), configMap("b"), ...objects], values);
  };

  it("stays, under a renamed key too, and goes to no other component", async (t) => {
    const { set, live, link } = await scenario(t);
    await set.apply(shop("old"));
    const { password } = (await live("Secret", "old")).data;
    await set.apply(shop("new"));
    t.expect((await live("Secret", "new")).data.password).toBe(password);
    await set.apply(shop("new", { key: "pass" }));
    t.expect((await live("Secret", "new")).data.pass).toBe(password);
    link.requests.length = 0;
    await set.apply(unreadable(shop("new", { key: "pass" })));
    t.expect(link.writes()).toEqual([]);
    await set.apply(shop("cache", { key: "pass", owner: "cache" }), { maxDeletes: "100%" });
    t.expect((await live("Secret", "cache")).data.pass).not.toBe(password);
  });

  it("that a deletion kept for a volume goes to the workload that uses the volume again", async (t) => {
    const { set, live } = await scenario(t);
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    const store = (name, key = "password") =>
      chartOf([
        claim("data"),
        secret(name, { [key]: drawn }),
        using(deployment("store"), { volumes }, { envFrom: [{ secretRef: { name } }] }),
      ]);
    await set.apply(store("old"));
    const { data } = await live("Secret", "old");
    await set.delete();
    const { message } = await failure(set.apply(store("new", "pass")));
    t.expect(message).toContain(", or delete password of Secret/");
    await set.apply(store("new"));
    t.expect((await live("Secret", "new")).data).toEqual(data);
  });

  it("is the rotated one if the chart reads it with lookup", async (t) => {
    const { set, live, tamper } = await scenario(t);
    const rotated = { data: { password: btoa("RotatedByHand016") } };
    await set.apply(shop("old", { password: readBack("old") }));
    await tamper("Secret", "old", rotated);
    await set.apply(shop("new", { password: readBack("new") }));
    t.expect(await live("Secret", "new")).toMatchObject(rotated);
  });

  it("is not lost where it cannot be carried over, until one says so", async (t) => {
    const { set, live, link } = await scenario(t);
    await set.apply(shop("old"));
    const { password } = textsIn(await live("Secret", "old"));
    link.requests.length = 0;
    const longer = await failure(set.apply(shop("new", { password: "{{ randAlphaNum 32 }}" })));
    t.expect(longer.message).toMatch(/would generate password of Secret\/new anew.*--rerender/);
    const moved = await failure(set.apply(shop("new", { variable: "Q" })));
    t.expect(moved.message).toMatch(
      /StatefulSet\/db keeps its data.*password of Secret\/new and no longer password of Secret\/old.*as a value.*--rerender/,
    );
    t.expect(link.writes()).toEqual([]);
    await set.plan(shop("new", { variable: "Q", values: { p: password } }));
    await set.apply(shop("new", { variable: "Q" }), { rerender: true });
    t.expect(textsIn(await live("Secret", "new")).password).not.toBe(password);
  });
});

describe.concurrent("a rotated password", () => {
  const found = "lookup `v1` `Secret` .Release.Namespace `db`";
  const fresh = JSON.stringify(secret("db", { password: "{{ randAlphaNum 16 }}" }));
  const readBack = JSON.stringify({
    ...secret("db", {}),
    data: { password: "{{ .data.password }}" },
  });
  const rotated = { data: { password: btoa("rotated-by-hand") } };

  it.for([
    ["leaves out the Secret that it finds", `{{ if not (${found}) }}${fresh}{{ end }}`],
    ["turns from stringData to data", `{{ with ${found} }}${readBack}{{ else }}${fresh}{{ end }}`],
  ])("stays where the chart %s", async ([, template], t) => {
    const { set, live, tamper } = await scenario(t);
    const shop = chartOf([configMap("app")], {}, { "templates/db.yaml": template });
    await set.apply(shop);
    await tamper("Secret", "db", rotated);
    await set.apply(shop);
    t.expect(await live("Secret", "db")).toMatchObject(rotated);
  });

  const read = `{{ with ${found} }}{{ .data.password | b64dec }}{{ else }}${drawn}{{ end }}`;
  const client = secret("client", { url: `db://${read}@{{ .Values.host }}` });
  const shop = (host) => chartOf([secret("db", { password: read }), client], { host });

  it("stays in its copy, and a warning names a copy that was forgotten", async (t) => {
    const { set, tamper, link } = await scenario(t);
    const warnings = [];
    const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
    await set.apply(shop("a"));
    await tamper("Secret", "db", rotated);
    link.requests.length = 0;
    await set.apply(shop("a"), { onEvent });
    await tamper("Secret", "client", { data: { url: btoa("db://rotated-by-hand@a") } });
    await set.apply(shop("a"), { onEvent });
    t.expect(warnings).toEqual([t.expect.stringContaining("url of Secret/client may not match")]);
    t.expect(objectWrites(link)).toEqual([]);
  });

  it("stays in its copy through a rollback, which stores no drift", async (t) => {
    const { set, live, tamper } = await scenario(t);
    const objects = [secret("db", { password: read, host: "db" }), client, web];
    const shop = (n) => chartOf(objects, { host: "a", n });
    await set.apply(shop(1));
    await tamper("Secret", "db", rotated);
    await set.apply(shop(2));
    await tamper("Secret", "db", { data: { host: btoa("debug") } });
    await set.rollback();
    await set.apply(shop(1));
    t.expect(textsIn(await live("Secret", "db"))).toEqual({
      password: "rotated-by-hand",
      host: "db",
    });
    t.expect(textsIn(await live("Secret", "client")).url).toBe("db://rotated-by-hand@a");
  });

  it("does not keep a key that a patch gives from being repaired", async (t) => {
    const { set, live, tamper } = await scenario(t);
    const patch = [{ op: "add", path: "/stringData/token", value: "patched" }];
    const patches = [{ target: { name: "db" }, patch }];
    await set.apply(shop("a"), { patches });
    await tamper("Secret", "db", { data: { token: btoa("by-hand") } });
    await set.apply(shop("a"), { patches });
    t.expect(textsIn(await live("Secret", "db")).token).toBe("patched");
  });
});

describe.concurrent("a chart's Secret in another namespace", () => {
  async function setUp(t, ...more) {
    const s = await scenario(t);
    const namespace = await freshNamespace(sharedSandbox());
    const data = { url: "db://{{ .Values.password }}@host-{{ .Values.n }}", key: drawn };
    const objects = [secret("far", data, { namespace }), db, web, ...more];
    return {
      ...s,
      shop: (n, password = "hunter22") => chartOf(objects, { n, password }),
      far: async () => textsIn(await s.admin.client.get("Secret", { namespace, name: "far" })),
      edit: (patch) => s.admin.client.patch("Secret", { namespace, name: "far", patch }),
    };
  }

  it("is repaired from the source, with no revision, hook or new password", async (t) => {
    const hook = configMap("hook", undefined, hookOf("pre-upgrade"));
    const { set, shop, far, edit, link } = await setUp(t, hook);
    await set.apply(shop(1));
    const before = await far();
    await edit({ data: { url: btoa("edited") } });
    t.expect(outcomes(await set.plan(shop(1)))).toEqual({ "Secret/far": "configured" });
    link.requests.length = 0;
    await set.apply(shop(1));
    await set.apply(unreadable(shop(1)));
    t.expect(objectWrites(link)).toEqual(["PATCH secrets/far"]);
    t.expect(await far()).toEqual(before);
    t.expect(await numbersOf(set)).toEqual([1]);
  });

  it("gets its values from the run that finishes a revision", async (t) => {
    const migrate = job("migrate", { metadata: hookOf("pre-install,pre-upgrade") });
    const { set, shop, far, live, link } = await setUp(t, migrate);
    for (const n of [1, 2]) {
      const stop = new AbortController();
      const onEvent = ({ type }) => type === "waiting" && stop.abort();
      await failure(set.apply(shop(n), { onEvent, signal: stop.signal }));
      link.requests.length = 0;
      await set.apply(shop(n));
      t.expect(objectWrites(link).filter((it) => it.includes("jobs"))).toEqual([]);
      const { password } = textsIn(await live("Secret", "db"));
      t.expect(await far()).toEqual({ url: `db://hunter22@host-${n}`, key: password });
      await set.apply(unreadable(shop(n)));
    }
    t.expect(await numbersOf(set)).toEqual([1, 2]);
  });

  it("agrees with the set's own after an upgrade that ended between the two", async (t) => {
    const { set, shop, far, live, link } = await setUp(t);
    await set.apply(shop(1));
    link.intercept((it) => (isWrite(it) && it.path.includes("/secrets/far") ? outage : undefined));
    await failure(set.apply(shop(2), { rerender: true }));
    link.intercept();
    const { password } = textsIn(await live("Secret", "db"));
    t.expect((await far()).key).not.toBe(password);
    await set.apply(shop(2));
    await set.apply(unreadable(shop(2)));
    t.expect([textsIn(await live("Secret", "db")).password, (await far()).key]).toEqual([
      password,
      password,
    ]);
  });

  it("gets a lost copy back, and the password stays", async (t) => {
    const { set, shop, far, edit, live } = await setUp(t);
    await set.apply(shop(1));
    const before = await far();
    await edit({ data: { key: null } });
    await set.apply(shop(1));
    t.expect(await far()).toEqual(before);
    t.expect(textsIn(await live("Secret", "db")).password).toBe(before.key);
  });

  it("follows a password that is rolled back, which the next run keeps", async (t) => {
    const { set, shop, far, live } = await setUp(t);
    await set.apply(shop(1));
    const { key } = await far();
    const passwords = async () => [textsIn(await live("Secret", "db")).password, (await far()).key];
    await set.apply(shop(2), { rerender: true });
    await set.rollback();
    t.expect(await passwords()).toEqual([key, key]);
    await set.apply(shop(1));
    t.expect(await passwords()).toEqual([key, key]);
  });

  it("keeps a given value through a rollback, though the set's own had the same", async (t) => {
    const own = secret("own", { password: "{{ .Values.password }}" });
    const { set, shop, far } = await setUp(t, own);
    await set.apply(shop(1, "OldPass111"));
    await set.apply(shop(1, "NewPass222"));
    await set.rollback();
    t.expect((await far()).url).toBe("db://NewPass222@host-1");
  });

  it("does not make an upgrade pass for a repair when it is gone", async (t) => {
    const tag = configMap("app", { tag: "{{ .Values.password }}" });
    const hook = configMap("hook", undefined, hookOf("pre-upgrade"));
    const { set, shop, edit } = await setUp(t, tag, hook);
    await set.apply(shop(1));
    await edit({ data: { url: null } });
    t.expect(outcomes(await set.apply(shop(1, "hunter23")))["ConfigMap/hook"]).toBe("created Hook");
  });

  it("is not stored as a value in base64, nor as it was before a patch moved it", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    const far = await freshNamespace(sharedSandbox());
    const given = { ...secret("given", {}, { namespace: far }), data: { a: "{{ .Values.a }}" } };
    const shop = chartOf([given, secret("moved", { b: "second-secret" })], {
      a: btoa("first-secret"),
    });
    const patch = [{ op: "add", path: "/metadata/namespace", value: far }];
    const patches = [{ target: { name: "moved" }, patch }];
    await set.apply(shop, { patches });
    await set.apply(unreadable(shop), { patches });
    const labelSelector = "keelson.dev/history";
    const { items } = await admin.client.list("Secret", { namespace, labelSelector });
    const stored = items.map(({ data }) => String(gunzipSync(Buffer.from(data.content, "base64"))));
    t.expect(stored).toEqual([
      t.expect.not.stringMatching(`${btoa("first-secret")}|second-secret`),
    ]);
  });

  it("gets the source's values after a rollback that kept the live ones", async (t) => {
    const { set, shop, far } = await setUp(t);
    await set.apply(shop(1));
    await set.apply(shop(2, "a-longer-password"));
    const warnings = [];
    await set.rollback({
      onEvent: ({ type, message }) => type === "warning" && warnings.push(message),
    });
    t.expect(warnings).toEqual([t.expect.stringContaining("so the live values of")]);
    await set.apply(shop(1));
    t.expect((await far()).url).toBe("db://hunter22@host-1");
    await set.apply(unreadable(shop(1)));
  });
});
