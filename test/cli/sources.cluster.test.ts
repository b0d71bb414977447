import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { inspect } from "node:util";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { git, kustomization, oci } from "../../src/index.js";
import { shop } from "../controller/charts.js";
import { yaml } from "../controller/git.js";
import { writeChart, writeFiles } from "../support/charts.js";
import { keelson } from "../support/command.js";
import { keyPair, sign } from "../support/cosign.js";
import { startGitServer } from "../support/git-server.js";
import { configMap, deployment, secret } from "../support/objects.js";
import { startRegistry } from "../support/registry.js";
import { sharedSandbox } from "../support/sandbox.js";
import { actions, failure, scenario } from "../support/scenario.js";
import { ageKey, encrypt } from "../support/sops.js";

let server, registry, key;
beforeAll(async () => {
  [server, registry, key] = await Promise.all([
    startGitServer(),
    startRegistry({ login: true }),
    ageKey(),
  ]);
  const DOCKER_CONFIG = join(server.repository().path, "docker");
  await writeFiles({ "config.json": registry.dockerConfig }, DOCKER_CONFIG);
  const env = { ...server.userEnv, SOPS_AGE_KEY: key.identity, DOCKER_CONFIG };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
});
afterAll(() => Promise.all([server.stop(), registry.stop()]));

const app = (k: string) => yaml(configMap("app", { k }));

async function user(t) {
  const s = await scenario(t);
  const TMPDIR = await writeFiles({});
  const { kubeconfig } = sharedSandbox();
  return {
    ...s,
    async run(...args) {
      const result = await keelson([...args.flat(), "-n", s.namespace], {
        kubeconfig,
        env: { TMPDIR },
      });
      expect(await readdir(TMPDIR)).toEqual([]);
      return { ...result, all: result.stdout + result.stderr };
    },
    value: async () => (await s.live("ConfigMap", "app"))?.data.k,
  };
}

describe("--git", () => {
  it("applies a branch, a tag, a range or a commit, and names it in the history", async (t) => {
    const { run, value, set } = await user(t);
    const repository = server.repository("shop");
    const first = await repository.commit({ "deploy/app.yaml": app("1") });
    await repository.commit({ "deploy/app.yaml": app("2") });
    await repository.tag("v1.1.0", { annotated: true });
    const last = await repository.commit({ "deploy/app.yaml": app("3") });
    const source = ["shop", "--git", repository.httpsUrl, "--path", "deploy"];
    const refs = { [first]: "1", "v1.1.0": "2", main: "3", "1.x": "2" };
    for (const [ref, k] of Object.entries(refs)) {
      expect(await run("apply", source, "--ref", ref)).toMatchObject({ code: 0 });
      expect(await value()).toBe(k);
    }
    expect((await run("diff", source)).code).toBe(1);
    expect((await set.history()).revisions[2].source).toBe(`shop/deploy main@${last.slice(0, 7)}`);
  });

  it("gives values to a chart, and refuses them for manifests", async (t) => {
    const { run, value } = await user(t);
    const repository = server.repository();
    await repository.commit({ ...shop(), "plain/app.yaml": app("1") });
    const source = ["shop", "--git", repository.httpsUrl, "--set", "k=given"];
    expect([(await run("apply", source)).code, await value()]).toEqual([0, "given"]);
    expect((await run("apply", source, "--path", "plain")).stderr).toMatch(
      /values are for a chart/,
    );
  });

  it.for([
    [["--ref", ""], /--ref.*The value is empty/],
    [["--path", ""], /--path.*The value is empty/],
    [["--ref=--upload-pack=false"], /no branch or tag --upload-pack=false/],
    [["--path", "../.."], /leads out/],
    [["--signed-by", "key.pub"], /--signed-by needs --chart or --oci/],
    [["--branch", "main"], /write --ref instead of --branch/],
  ])("refuses %j", async ([flags, message], t) => {
    const { run, value } = await user(t);
    const repository = server.repository();
    await repository.commit({ "app.yaml": app("1") });
    const { code, stderr } = await run("apply", "shop", "--git", repository.httpsUrl, flags);
    expect([code, stderr, await value()]).toEqual([2, expect.stringMatching(message), undefined]);
  });
});

it("applies a kustomization from a registry only once it is signed", async (t) => {
  const { run, value, namespace } = await user(t);
  const [ours, theirs] = await Promise.all([keyPair(), keyPair()]);
  const folder = { "kustomization.yaml": "resources: [app.yaml]", "app.yaml": app("1") };
  const digest = await registry.push(`${namespace}:1`, { folder });
  const keys = await writeFiles({ "cosign.pub": ours.publicKey });
  const flags = ["--plain-http", "--signed-by", join(keys, "cosign.pub")];
  const apply = () => run("apply", "shop", "--oci", `${registry.host}/${namespace}:1`, flags);
  expect((await apply()).stderr).toMatch(/has no signature/);
  await sign(`${registry.host}/${namespace}@${digest}`, theirs, registry);
  expect([(await apply()).code, await value()]).toEqual([2, undefined]);
  await sign(`${registry.host}/${namespace}@${digest}`, ours, registry);
  expect([(await apply()).code, await value()]).toEqual([0, "1"]);
});

it("takes what git(), oci() and kustomization() return", async (t) => {
  const { set, value, namespace } = await user(t);
  const repository = server.repository();
  await repository.commit(shop());
  await registry.push(`${namespace}:1`, { folder: { "a/app.yaml": app("oci"), "b.yaml": "!" } });
  const files = { "kustomization.yaml": "resources: [app.yaml]", "app.yaml": app("local") };
  const ref = `oci://${registry.host}/${namespace}:1`;
  const sources = {
    local: kustomization(await writeFiles(files)),
    oci: oci(ref, { path: "deploy/a", plainHTTP: true }),
    git: git(repository.httpsUrl, { values: { k: "git" } }),
  };
  for (const [k, source] of Object.entries(sources)) {
    await set.apply(source);
    expect(await value()).toBe(k);
    expect(actions(await set.plan(source))).toEqual({ "ConfigMap/app": "unchanged" });
  }
  expect(() => oci(ref, { signedBy: undefined })).toThrow(/signedBy must be the path/);
  expect(() => git(repository.httpsUrl, { branch: "main" })).toThrow(/no option branch/);
});

it("does not prune for a template that is blank", async (t) => {
  const { run } = await user(t);
  const withWeb = (text) => writeChart(shop("1.0.0", { "templates/web.yaml": text }));
  await run("apply", "shop", "--chart", await withWeb(yaml(configMap("web"))));
  const { code, stderr } = await run("apply", "shop", "--chart", await withWeb(""));
  expect([code, stderr]).toEqual([2, expect.stringMatching(/web.yaml is blank.*would prune/)]);
});

it("leaves alone what Flux was told not to overwrite", async (t) => {
  const { set, admin, namespace, live } = await user(t);
  const marks = { ssa: "IfNotPresent", reconcile: "disabled" };
  const objectsWith = (k) =>
    Object.entries(marks).map(([name, value]) =>
      configMap(
        name,
        { k },
        { namespace, annotations: { [`kustomize.toolkit.fluxcd.io/${name}`]: value } },
      ),
    );
  for (const object of objectsWith("rotated")) await admin.client.create(object);
  const [once, exempt] = objectsWith("placeholder");
  const { message } = await failure(set.apply([once, exempt], { adopt: true }));
  expect(message).toMatch(/reconcile: disabled.*declare keelson.dev\/apply/);
  exempt.metadata.annotations["keelson.dev/apply"] = "once";
  await set.apply([once, exempt], { adopt: true });
  for (const name in marks) expect((await live("ConfigMap", name)).data.k).toBe("rotated");
});

describe("a decrypted value", () => {
  const [old, now] = ["first-passphrase", "second-passphrase"];
  const sealed = (object, regex = "^(data|stringData)$") => encrypt(yaml(object), key, { regex });
  const expectHidden = (...outputs) => {
    for (const text of [old, now].flatMap((it) => [it, btoa(it).slice(0, 20)]))
      expect(JSON.stringify(outputs)).not.toContain(text);
  };
  const inputs = {
    "a file": async (k) => [
      "-f",
      await writeFiles({ "app.yaml": await sealed(configMap("app", { k })) }),
    ],
    "a generator's file": async (k) => [
      "-k",
      await writeFiles({
        "kustomization.yaml": `generatorOptions: {disableNameSuffixHash: true}\nconfigMapGenerator: [{name: app, envs: [app.env]}]`,
        "app.env": await encrypt(`k=${k}\n`, key, { name: "app.env" }),
      }),
    ],
    "a patch": async (k) => {
      const folder = await writeFiles({
        app: app("plain"),
        patch: await sealed(configMap("app", { k })),
      });
      return ["-f", join(folder, "app"), "--patch", join(folder, "patch")];
    },
    "a file of values": async (k) => {
      const folder = await writeFiles({ "values.yaml": await encrypt(`k: ${k}`, key) });
      return ["--chart", await writeChart(shop()), "--values", join(folder, "values.yaml")];
    },
    "a chart's own values": async (k) => [
      "--chart",
      await writeChart(shop("1.0.0", { "values.yaml": await encrypt(`k: ${k}`, key) })),
    ],
  };

  it.for(Object.keys(inputs))("from %s is masked on both sides of a diff", async (name, t) => {
    const { run, value } = await user(t);
    const [first, second] = await Promise.all([old, now].map(inputs[name]));
    const outputs = [await run("diff", "shop", first), await run("apply", "shop", first)];
    expect(await value()).toBe(old);
    const diff = await run("diff", "shop", second);
    expect(diff.stdout).toMatch(/- {2}k: .*\*\*\* \(before\).*\+ {2}k: .*\*\*\* \(after\)/s);
    outputs.push(diff, await run("diff", "shop", second, "-o", "json"));
    outputs.push(await run("apply", "shop", second, "-o", "ndjson"));
    outputs.push(await run("get", "shop"), await run("diff", "shop", "--revision", "1"));
    expect(await value()).toBe(now);
    expectHidden(outputs);
  });

  it("stays masked when it leaves the input, and hides a value that no revision knows", async (t) => {
    const { run, outside } = await user(t);
    await outside([configMap("app", { k: old })]);
    const input = [...(await inputs["a file"](now)), "--adopt"];
    const adopting = await run("diff", "shop", input);
    await run("apply", "shop", input);
    const leaving = await run("diff", "shop", "-f", await writeFiles({ "app.yaml": app("plain") }));
    expect([adopting.code, leaving.code]).toEqual([1, 1]);
    expectHidden(adopting, leaving);
  });

  it("is masked where a template folds it, or prints it as a float", async (t) => {
    const { run } = await user(t);
    const phrase = `${old} isn't a word, ${"and is long ".repeat(9)}${now}`;
    const sealed = await encrypt(`k: -73914682\nnested: {phrase: "${phrase}"}`, key);
    const data = "data: {k: '{{ .Values.k }}', all: {{ toYaml .Values.nested | quote }}}";
    const template = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\n${data}`;
    const folder = await writeChart({ "values.yaml": sealed, "templates/app.yaml": template });
    const { code, all } = await run("diff", "shop", "--chart", folder);
    expect([code, all]).toEqual([1, expect.not.stringMatching(/3914682|is long/)]);
    expectHidden(all);
  });

  it("is masked when it leaves a set that keeps no history", async (t) => {
    const { run } = await user(t);
    await run("apply", "shop", await inputs["a file"](old), "--history", "0");
    const others = await writeFiles({ "a.yaml": yaml(configMap("other")) });
    const { stdout } = await run("diff", "shop", "-f", others, "--history", "0");
    expect(stdout).toMatch(/- {2}k: .*\*\*\*/);
    expectHidden(stdout);
  });

  it("is shown to be empty, if it is", async (t) => {
    const { run } = await user(t);
    const input = async (password) => [
      "-f",
      await writeFiles({ "db.yaml": await sealed(secret("db", { password })) }),
    ];
    await run("apply", "shop", await input(old));
    expect((await run("diff", "shop", await input(""))).stdout).toMatch(/\+ {2}password: (""|'')/);
  });

  it("is masked where the server quotes it, also in an error's cause", async (t) => {
    const { set } = await user(t);
    const web = await sealed(deployment("web", { spec: { strategy: { type: now } } }), "^type$");
    const files = { "kustomization.yaml": "resources: [web.yaml]", "web.yaml": web };
    const events = [];
    const onEvent = (event) => events.push(event);
    const error = await failure(set.apply(kustomization(await writeFiles(files)), { onEvent }));
    expect(error.message).toMatch(/strategy.*\*\*\*/s);
    expectHidden(events, inspect(error, { depth: null }));
  });

  it("of a Secret in another namespace is not stored with the revision", async (t) => {
    const [{ run, admin, namespace }, other] = await Promise.all([user(t), scenario(t)]);
    const stored = await sealed(
      secret("db", { user: "reporting", password: now }, { namespace: other.namespace }),
    );
    const settings = await sealed(configMap("app", { dsn: `user=reporting password=${old}` }));
    const folder = await writeFiles({ "db.yaml": stored, "app.yaml": settings });
    expect((await run("apply", "shop", "-f", folder)).code).toBe(0);
    expectHidden(await run("get", "shop"));
    const { items } = await admin.client.list("Secret", {
      namespace,
      labelSelector: "keelson.dev/history",
    });
    const content = gunzipSync(Buffer.from(items[0].data.content, "base64")).toString();
    expect(content).toContain('"db"');
    for (const text of [now, btoa(now)]) expect(content).not.toContain(text);
  });
});
