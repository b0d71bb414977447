import { readdir } from "node:fs/promises";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { connect } from "../../../src/index.js";
import { keelson } from "../../support/command.js";
import { installController, startController, team } from "../../support/controller.js";
import { configMap, deployment, secret } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { ownSandbox } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";
import { ageKey, encrypt } from "../../support/sops.js";
import { shop } from "../charts.js";
import { gitWorld, yaml } from "../git.js";

const hub = ownSandbox();
const git = gitWorld();
let admin, account, controller;

async function start() {
  const usual = process.env.TMPDIR;
  vi.stubEnv("TMPDIR", git.temporary);
  const starting = startController(account);
  vi.stubEnv("TMPDIR", usual);
  controller = await starting;
}

beforeAll(async () => {
  admin = await connect({ kubeconfig: hub().kubeconfig, owner: { field: "someone" } });
  account = await installController(hub());
  await start();
});
afterAll(async () => {
  expect(await controller.stop()).toMatchObject({ code: 0, stderr: "" });
  await admin.close();
});

const app = (k: string, name = "app") => yaml(configMap(name, { k }));
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

async function tenant(login = git.server.httpsLogin, repository = git.server.repository()) {
  const own = await team(hub(), admin);
  const { namespace } = own;
  const putSecret = (name, data) =>
    admin.client.apply(secret(name, data, { namespace }), { force: true });
  await putSecret("login", login);
  const run = (...args) => keelson([...args, "-n", namespace], { kubeconfig: hub().kubeconfig });
  const value = async (name = "app") => (await own.live("ConfigMap", name))?.data.k;
  return {
    ...own,
    repository,
    putSecret,
    run,
    value,
    follow: (fields = {}, spec = {}, name = "shop") =>
      own.put(name, {
        source: { git: { url: repository.httpsUrl, secret: "login", path: "deploy", ...fields } },
        ...spec,
      }),
    reconcile: () => run("reconcile", "manifest/shop"),
    /** The check must fail with this message, change nothing, and leave drift repair going. */
    async refuses(message, reason = "InvalidSource") {
      const [before, { status }] = await Promise.all([
        own.live("ConfigMap", "app"),
        own.read("shop"),
      ]);
      const annotations = { "keelson.dev/reconcile-at": String(Math.random()) };
      await own.patch("shop", { metadata: { annotations } });
      const lastHandledReconcileAt = annotations["keelson.dev/reconcile-at"];
      const wanted = { reason, message: expect.stringMatching(message), lastHandledReconcileAt };
      expect(await own.until("shop", wanted)).toMatchObject({
        ready: "False",
        source: status.source,
      });
      expect(await own.live("ConfigMap", "app")).toEqual(before);
      await admin.client.patch("ConfigMap", {
        namespace,
        name: "app",
        patch: { data: { k: "x" } },
      });
      await expect.poll(value).toBe(before.data.k);
    },
  };
}

async function following(files = { "deploy/app.yaml": app("1") }, fields = {}, spec = {}) {
  const own = await tenant();
  const commit = await own.repository.commit(files);
  await own.follow(fields, spec);
  await own.until("shop");
  return { ...own, commit };
}

describe("a Manifest that follows a repository", () => {
  it("takes a commit within its interval, and shows it", async () => {
    const { repository, commit, until, value, live, namespace, follow } = await following(
      { "deploy/app.yaml": app("1"), "deploy/more/old.yml": app("1", "old"), "deploy/README": "" },
      {},
      { interval: "1s" },
    );
    const name = expect.stringMatching(/^repository-\d+\/deploy$/);
    await until("shop", {
      revision: `main@sha1:${commit}`,
      source: { name, version: "main", commit },
    });
    expect(await kubectl(hub(), ["get", "manifests", "-n", namespace])).toContain(commit);

    const next = await repository.commit({ "deploy/app.yaml": app("2"), "deploy/more": null });
    await until("shop", { state: "Ready", source: { commit: next } });
    expect([await value(), await live("ConfigMap", "old")]).toEqual(["2", undefined]);
    // It would go on polling every second during the other tests.
    await follow();
  });

  it("takes several commits at once when asked, and is not healthy until then", async () => {
    const { repository, reconcile, run, value } = await following();
    await repository.commit({ "deploy/app.yaml": app("2") });
    const last = await repository.commit({ "deploy/app.yaml": app("3") });
    const behind = await run("status", "shop");
    expect(behind).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`moved to ${last}`),
    });
    expect(await reconcile()).toMatchObject({ code: 0, stdout: expect.stringContaining(last) });
    expect(await value()).toBe("3");
    expect((await run("status", "shop")).code).toBe(0);
    expect((await run("history", "shop")).stdout).toContain(`/deploy main@${last.slice(0, 7)}`);
  });

  it("takes a branch, a tag, a range or a commit, over SSH", async () => {
    const { repository, follow, until, value } = await tenant(git.server.sshLogin);
    const commits = [];
    for (const version of ["1.0.0", "1.2.0", "2.0.0"]) {
      commits.push(await repository.commit({ "deploy/app.yaml": app(version) }));
      await repository.tag(`v${version}`, { annotated: version === "1.2.0" });
    }
    const side = await repository.commit({ "deploy/app.yaml": app("side") }, { branch: "a/b" });
    for (const [ref, k, source] of [
      [{ branch: "a/b" }, "side", { version: "a/b", commit: side }],
      [{ tag: "v2.0.0" }, "2.0.0", { version: "v2.0.0", commit: commits[2] }],
      [{ semver: "1.x" }, "1.2.0", { version: "v1.2.0", commit: commits[1] }],
      [{ commit: commits[0] }, "1.0.0", { commit: commits[0] }],
    ]) {
      await follow({ url: repository.sshUrl, ref });
      const status = await until("shop", { state: "Ready", source });
      expect([await value(), status.source.version]).toEqual([k, source.version]);
    }
  });

  it("does not take a commit that changes other files for a new revision", async () => {
    const own = await following(undefined, {}, { drift: "Report" });
    const { repository, namespace, until, value, reconcile } = own;
    await admin.client.patch("ConfigMap", { namespace, name: "app", patch: { data: { k: "x" } } });
    const commit = await repository.commit({ "README.md": "", "deploy/notes.txt": "" });
    await reconcile();
    await until("shop", { reason: "Drifted", source: { commit } });
    expect(await value()).toBe("x");
  });

  it("builds a kustomization, then patches it and fills typed variables", async () => {
    const patch = '[{op: add, path: /spec/replicas, value: "${keelson.n:int}"}]';
    const { live, value } = await following(
      {
        "base/kustomization.yaml": "resources: [web.yaml]",
        "base/web.yaml": yaml(deployment("web")),
        "deploy/kustomization.yaml": "resources: [../base, app.yaml]",
        "deploy/app.yaml": app("${keelson.n}"),
      },
      {},
      { variables: { n: "2" }, patches: [{ target: { kind: "Deployment" }, patch }] },
    );
    expect([(await live("Deployment", "web")).spec.replicas, await value()]).toEqual([2, "2"]);
  });

  it("renders a chart with values from the repository, and only when it changes", async () => {
    const { repository, live, until, reconcile } = await following(
      { ...under("deploy", shop()), "prod.yaml": "k: prod\nsize: small" },
      { valuesFiles: ["prod.yaml"] },
      { values: { size: "large" } },
    );
    const { data } = await live("ConfigMap", "app");
    expect(JSON.parse(data.values)).toEqual({ k: "prod", size: "large" });
    const commit = await repository.commit({ "README.md": "" });
    expect((await reconcile()).code).toBe(0);
    await until("shop", { source: { name: "shop", version: "1.0.0", commit } });
    expect((await live("ConfigMap", "app")).data).toEqual(data);
  });

  it("does not go back when its login changes to one that others poll with", async () => {
    const { repository } = await following();
    const { follow, until, putSecret } = await tenant(git.server.otherLogin, repository);
    const commit = await repository.commit({ "deploy/app.yaml": app("2") });
    await follow({ allowForcePush: true });
    await until("shop", { state: "Ready", source: { commit } });
    const last = await repository.commit({ "deploy/app.yaml": app("3") });
    await putSecret("login", git.server.httpsLogin);
    await until("shop", { state: "Ready", source: { commit: last } });
  });

  it("forgets the commit when it is given another source", async () => {
    const { patch, until } = await following();
    await patch("shop", { spec: { source: { git: null, inline: [configMap("app")] } } });
    expect((await until("shop")).source).toEqual({ name: "inline" });
  });
});

describe("a source that fails changes nothing, and drift is still repaired", () => {
  it("when the host is down, also after a restart", async () => {
    const { refuses, until } = await following();
    git.server.down();
    try {
      await refuses(/check that the host is up/, "SourceUnavailable");
      await controller.stop();
      await start();
      await refuses(/check that the host is up/, "SourceUnavailable");
    } finally {
      git.server.up();
    }
    await until("shop");
  });

  it("when the password is wrong, until the Secret is mended", async () => {
    const { refuses, putSecret, until } = await following();
    await putSecret("login", { ...git.server.httpsLogin, password: "mistyped-password" });
    await refuses(/the host refused the login/);
    await putSecret("login", git.server.httpsLogin);
    await until("shop");
  });

  it("after a force-push, until that commit is accepted", async () => {
    const { repository, reconcile, refuses, until, value } = await following();
    await repository.commit({ "deploy/app.yaml": app("2") });
    await reconcile();
    await repository.commit({ "deploy/app.yaml": app("3") }, { amend: true });
    await refuses(/the branch main was force-pushed/);
    const commit = await repository.commit({ "deploy/app.yaml": app("4") });
    await refuses(/the branch main was force-pushed/);

    const { message } = await until("shop", { state: "Error" });
    await kubectl(hub(), message.split("kubectl ")[1].split(" "));
    await until("shop", { state: "Ready", source: { commit } });
    expect(await value()).toBe("4");
    await repository.commit({ "deploy/app.yaml": app("5") });
    await reconcile();
    await repository.git("update-ref", "refs/heads/main", commit);
    await refuses(/the branch main was force-pushed/);
  });

  it("after a force-push, also once it is restored without its status", async () => {
    const { repository, namespace, follow, patch, until, value } = await following();
    await repository.commit({ "deploy/app.yaml": app("2") }, { amend: true });
    await controller.stop();
    await patch("shop", { metadata: { finalizers: null } });
    await admin.client.delete(manifestKind, { namespace, name: "shop" });
    await follow();
    await start();
    const { message } = await until("shop", { reason: "InvalidSource" });
    expect([message, await value()]).toEqual([expect.stringMatching(/force-pushed/), "1"]);

    await kubectl(hub(), message.split("kubectl ")[1].split(" "));
    await until("shop");
    expect(await value()).toBe("2");
  });

  it("but follows a force-push that is allowed", async () => {
    const { repository, reconcile, value } = await following(undefined, { allowForcePush: true });
    await repository.commit({ "deploy/app.yaml": app("2") }, { amend: true });
    expect([(await reconcile()).code, await value()]).toEqual([0, "2"]);
  });

  it("when the branch is deleted", async () => {
    const { repository, refuses } = await following(undefined, { ref: { branch: "main" } });
    await repository.git("branch", "-m", "main", "trunk");
    await refuses(/has no branch main, which may have been deleted; its branches are trunk/);
  });

  it("when the folder is gone, empty, or leads out of the repository", async () => {
    const { repository, refuses } = await following();
    const cases = [
      [{ deploy: null, "k8s/app.yaml": app("2") }, /there is no folder deploy; the root has k8s/],
      [{ "deploy/README.md": "" }, /deploy: the folder holds no \.yaml/],
      [{ "deploy/app.yaml": "# nothing" }, /deploy: it holds no objects/],
      [{ "deploy/app.yaml": { link: "../../outside.yaml" } }, /deploy\/app.yaml: it leads out/],
      [{ "deploy/app.yaml": null, "deploy/kustomization.yaml": "resources: [../..]" }, /leads out/],
    ];
    for (const [files, message] of cases) {
      await repository.commit(files);
      await refuses(message);
    }
  });

  it("when a range or the default branch goes back, but not when a range goes on", async () => {
    const own = await following();
    const { repository, follow, until, refuses, reconcile, value } = own;
    await repository.tag("v1.0.0");
    await repository.git("branch", "stale");
    const commit = await repository.commit({ "deploy/app.yaml": app("2") });
    await reconcile();
    await repository.git("symbolic-ref", "HEAD", "refs/heads/stale");
    await refuses(/the branch stale was force-pushed, or HEAD has gone back to it/);

    await repository.tag("v1.1.0");
    await follow({ ref: { semver: "1.x" } });
    await until("shop", { state: "Ready", source: { commit, tag: "v1.1.0" } });
    await repository.git("tag", "--delete", "v1.1.0");
    await refuses(/the tag v1.0.0 was force-pushed, or 1.x has gone back to it/);
    await repository.commit({ "deploy/app.yaml": app("3") }, { branch: "stale" });
    await repository.tag("v1.2.0", { at: "stale" });
    expect([(await reconcile()).code, await value()]).toEqual([0, "3"]);
  });

  it("when the folder loses its kustomization.yaml, until that is meant", async () => {
    const { repository, refuses, patch, until, live } = await following({
      "base/kustomization.yaml": "resources: [web.yaml]",
      "base/web.yaml": app("1", "web"),
      "deploy/kustomization.yaml": "resources: [../base, app.yaml]",
      "deploy/app.yaml": app("1"),
    });
    await repository.commit({ "deploy/kustomization.yaml": null });
    await refuses(/the folder deploy no longer has its kustomization.yaml/, "InvalidInput");
    expect(await live("ConfigMap", "web")).toBeDefined();
    await patch("shop", { spec: { adopt: true } });
    await until("shop");
    expect(await live("ConfigMap", "web")).toBeUndefined();
  });

  it("when a chart loses its values, or a file has a merge conflict", async () => {
    const db = yaml(secret("db", { password: "{{ .Values.password }}" }));
    const { repository, refuses, follow, until } = await following(
      {
        ...under("deploy", shop("1.0.0", { "templates/db.yaml": db })),
        "prod.yaml": "password: in-use-now",
      },
      { valuesFiles: ["prod.yaml"] },
    );
    await follow();
    await refuses(/has values, and none were given.*values: \{\} returns/);
    await follow({}, { values: {} });
    await until("shop");
    await repository.commit({ "deploy/a.conf": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n" });
    await refuses(/a.conf: it has the markers of a merge conflict/);
  });

  it("when values are given, and the folder is no chart", async () => {
    const { patch, refuses } = await following();
    await patch("shop", { spec: { values: { k: "2" } } });
    await refuses(/values and valuesFrom are for a chart/);
  });
});

it("keeps what a commit moves to another Manifest's folder, until that adopts it", async () => {
  const { repository, follow, until, reconcile, live } = await following({
    "deploy/app.yaml": app("1"),
    "deploy/db.yaml": app("1", "db"),
    "other/a.yaml": app("1", "a"),
    "other/b.yaml": app("1", "b"),
  });
  const other = { path: "other", ref: { branch: "main" } };
  await follow(other, {}, "other");
  await until("other");
  const uids = () =>
    Promise.all(["db", "b"].map(async (it) => (await live("ConfigMap", it))?.metadata.uid));
  const before = await uids();
  await repository.commit({ "deploy/db.yaml": null, "other/db.yaml": app("1", "db") });
  await reconcile();
  await until("shop", { message: expect.stringMatching(/db: Manifest other declares it now/) });
  await until("other", { state: "Error" });

  await follow(other, { adopt: true }, "other");
  await until("shop", { message: "1 object applied" });

  // Each now has what the other gives up.
  await follow({}, { adopt: true });
  await repository.commit({
    "other/b.yaml": null,
    "deploy/b.yaml": app("1", "b"),
    "deploy/app.yaml": null,
    "other/app.yaml": app("1"),
  });
  await reconcile();
  await until("shop", { state: "Ready", message: "1 object applied" });
  await until("other", { state: "Ready", message: "3 objects applied" });
  expect((await live("ConfigMap", "b")).metadata.labels["keelson.dev/name"]).toBe("shop");
  expect(await uids()).toEqual(before);
  await repository.commit({ "other/db.yaml": null });
  await reconcile();
  await expect.poll(() => live("ConfigMap", "db")).toBeUndefined();
});

it("refuses a URL that is local, runs a program or holds a login, and two refs", async () => {
  const { follow } = await tenant();
  const urls = ["file:///etc", "/etc", "ext::true", "https://a:b@127.0.0.1/x", "-oX@127.0.0.1:x"];
  for (const url of urls) await expect(follow({ url })).rejects.toThrow(/git\.url/);
  await expect(follow({ ref: { branch: "a", tag: "b" } })).rejects.toThrow(/give one of branch/);
});

it("decrypts, names a wrong key or MAC, and shows no value or credential anywhere", async () => {
  const [key, other] = await Promise.all([ageKey(), ageKey()]);
  const password = "correct-horse-battery";
  const sealed = (object) => encrypt(yaml(object), key, { regex: "^(stringData|image)$" });
  const own = await tenant();
  const { repository, putSecret, until, refuses, read, events, run } = own;
  const stored = await sealed(secret("db", { password }));
  await repository.commit({
    "deploy/kustomization.yaml": "resources: [app.yaml, db.yaml, web.yaml]",
    "deploy/app.yaml": app("1"),
    "deploy/db.yaml": stored,
    "deploy/web.yaml": yaml(deployment("web")),
  });
  await own.follow();
  await until("shop", { message: expect.stringMatching(/deploy\/db\.yaml.*spec\.decryption/) });
  await putSecret("keys", { "team.agekey": key.identity });
  await own.follow({}, { decryption: { secret: "keys" } });
  await until("shop");
  expect(atob((await own.live("Secret", "db")).data.password)).toBe(password);

  await putSecret("keys", { "team.agekey": other.identity });
  await refuses(new RegExp(`deploy/db.yaml.*${key.recipient}`));
  await putSecret("keys", { "team.agekey": key.identity });
  await until("shop");
  await repository.commit({ "deploy/db.yaml": stored.replace("name: db", "name: other") });
  await refuses(/deploy\/db\.yaml.*MAC/);

  // The server quotes the value that it refuses.
  const web = deployment("web", { spec: { strategy: { type: password } } });
  const quoted = await encrypt(yaml(web), key, { regex: "^type$" });
  await repository.commit({ "deploy/db.yaml": stored, "deploy/web.yaml": quoted });
  const refused = await own.reconcile();
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/strategy.*\*\*\*/s) });

  const outputs = [refused, await run("get", "shop"), await read("shop"), await events()];
  const shown = JSON.stringify([outputs, controller.stdout(), await git.commands()]);
  const { username, password: login } = git.server.httpsLogin;
  const hidden = [password, btoa(password), login, btoa(`${username}:${login}`), "AGE-SECRET-KEY"];
  for (const text of hidden) expect(shown).not.toContain(text);
  // Other tests' Manifests are retried meanwhile, and have folders of their own.
  const made = await readdir(git.temporary);
  const left = async () => (await readdir(git.temporary)).filter((it) => made.includes(it));
  await eventually(async () => expect(await left()).toEqual([]));
});

it("shares polls, fetches and builds among equal logins, and nothing with others", async () => {
  // The polls of other tests' Manifests would be counted.
  await kubectl(hub(), ["delete", "manifests", "--all", "--all-namespaces"]);
  await controller.stop();
  await start();
  const { seen, httpsLogin, otherLogin } = git.server;
  const repository = git.server.repository();
  const logins = [httpsLogin, httpsLogin, httpsLogin, otherLogin];
  const [first, ...others] = await Promise.all(logins.map((it) => tenant(it, repository)));
  await repository.commit({
    "deploy/kustomization.yaml": "resources: [app.yaml]",
    "deploy/app.yaml": app("1"),
  });
  await Promise.all([first, ...others].map(async (it) => it.follow().then(() => it.until("shop"))));

  const builds = async () => (await git.commands()).filter((it) => /^kustomize /.test(it)).length;
  const costOf = async (files) => {
    const before = await builds();
    seen.polls = seen.fetches = 0;
    const commit = await repository.commit(files);
    await first.reconcile();
    for (const it of others.slice(0, 2))
      await it.until("shop", { state: "Ready", source: { commit } });
    return { ...seen, builds: (await builds()) - before };
  };
  expect(await costOf({ "deploy/app.yaml": app("2") })).toEqual({
    polls: 1,
    fetches: 1,
    builds: 1,
  });
  expect(await costOf({ "README.md": "" })).toEqual({ polls: 1, fetches: 1, builds: 0 });
  expect(await Promise.all(others.map((it) => it.value()))).toEqual(["2", "2", "1"]);

  const stranger = await tenant({ ...httpsLogin, password: "a-guess" }, repository);
  await stranger.follow({ ref: { commit: await repository.git("rev-parse", "main") } });
  await stranger.until("shop", { message: expect.stringContaining("refused the login") });
});
