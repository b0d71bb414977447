import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, it } from "vitest";
import { chart } from "../../../src/index.js";
import { chartYaml, inlineChart, objectWrites, writeChart } from "../../support/charts.js";
import {
  annotated,
  configMap,
  deployment,
  hookOf,
  job,
  secret,
  using,
} from "../../support/objects.js";
import { helmVersions, pathWithHelm } from "../../support/programs.js";
import { sharedSandbox } from "../../support/sandbox.js";
import { failure, outcomes, scenario } from "../../support/scenario.js";

const web = deployment("web");
web.spec.template.metadata.annotations = { checksum: "{{ randAlphaNum 8 }}" };
const filesOf = (objects, version = "1.0.0") => ({
  "Chart.yaml": chartYaml("shop", version),
  "values.yaml": "size: 1\npassword: ''\n",
  ...Object.fromEntries(
    objects.map((it) => [`templates/${it.metadata.name}.yaml`, JSON.stringify(it)]),
  ),
});
const objects = [
  web,
  secret("db", { key: "{{ randAlphaNum 16 }}", password: "{{ .Values.password }}" }),
  configMap("app", { size: "{{ .Values.size }}", revision: "{{ .Release.Revision }}" }),
  configMap("hook", undefined, hookOf("pre-install,pre-upgrade")),
];
const values = { size: 2, password: "hunter22" };

async function released(t, version, templates = objects, { files = {}, flags = [] } = {}) {
  const s = await scenario(t);
  const env = { PATH: await pathWithHelm(version), KUBECONFIG: sharedSandbox().kubeconfig };
  const folder = await writeChart({ ...filesOf(templates), ...files });
  const home = await writeChart({});
  const helm = async (...args) =>
    (
      await promisify(execFile)("helm", [...args, "-n", s.namespace], {
        env: { ...env, HOME: home },
      })
    ).stdout;
  await helm("install", "shop", folder, "--set", "size=2,password=hunter22", ...flags);
  return { ...s, helm, folder };
}

describe("a Helm release", () => {
  it("keeps its generated passwords when the adoption is an upgrade too", async (t) => {
    const { set, live } = await released(t, 4);
    const { data } = await live("Secret", "db");
    await set.apply(inlineChart(filesOf(objects, "1.1.0"), { values }), { adopt: true });
    t.expect((await live("Secret", "db")).data).toEqual(data);
  });

  it("keeps a generated password whose Secret that upgrade renames", async (t) => {
    const named = (name) => [
      secret(name, { key: "{{ randAlphaNum 16 }}" }),
      using(web, {}, { envFrom: [{ secretRef: { name } }] }),
    ];
    const { set, live } = await released(t, 4, named("old"));
    const { data } = await live("Secret", "old");
    await set.apply(inlineChart(filesOf(named("new"), "1.1.0"), { values }), { adopt: true });
    t.expect((await live("Secret", "new")).data).toEqual(data);
  });

  it.for(helmVersions)(
    "of Helm %i moves over as it is, and can be given back",
    async (version, t) => {
      const { set, helm, folder, live, link, admin, namespace } = await released(t, version);
      const state = async () => [
        (await live("Secret", "db")).data,
        (await live("Deployment", "web")).spec,
      ];
      const before = await state();
      t.expect((await failure(set.apply(chart(folder, { values })))).message).toContain(
        "--adopt takes it over",
      );
      const other = chart(folder, { values: { size: 3, password: "another-one" } });
      const { message } = await failure(set.apply(other, { adopt: true }));
      t.expect(message).toContain("size: 2 in the release, 3 here");
      t.expect(message).toContain("password: *** in the release, *** here");
      t.expect(link.writes()).toEqual([]);

      const changes = await set.apply(chart(folder, { values }), { adopt: true });
      t.expect(outcomes(changes)).toEqual({
        "ConfigMap/app": "adopted",
        "Deployment/web": "adopted",
        "Secret/db": "adopted",
      });
      t.expect(await state()).toEqual(before);
      t.expect((await failure(helm("uninstall", "shop"))).message).toContain("not found");
      link.requests.length = 0;
      await set.apply(chart(folder, { values }), { adopt: true });
      t.expect(link.writes()).toEqual([]);

      await set.apply(chart(folder, { values: { ...values, size: 3 } }));
      t.expect(objectWrites(link).slice(0, 2)).toEqual([
        "DELETE configmaps/hook",
        "PATCH configmaps/hook",
      ]);
      t.expect((await live("ConfigMap", "app")).data).toEqual({ size: "3", revision: "2" });
      await set.rollback();
      t.expect(await state()).toEqual(before);

      await set.delete({ orphan: true });
      const patch = { metadata: { labels: { owner: "helm" } } };
      await admin.client.patch("Secret", { namespace, name: "sh.helm.release.v1.shop.v1", patch });
      t.expect(await helm("list")).toContain("deployed");
    },
  );

  it.for([
    ["a newer version", "2.0.0"],
    ["a folder that was edited", "1.0.0"],
  ])("becomes a revision, and is then upgraded, given %s", async ([, version], t) => {
    const { set, live } = await released(t, 4, [...objects, configMap("old")]);
    const newer = chart(await writeChart(filesOf([...objects, configMap("new")], version)), {
      values,
    });
    const expected = {
      "ConfigMap/old": "deleted",
      "ConfigMap/new": "created",
      "ConfigMap/hook": "created Hook",
      "Secret/db": "adopted",
    };
    t.expect(outcomes(await set.plan(newer, { adopt: true }))).toMatchObject(expected);
    t.expect(outcomes(await set.apply(newer, { adopt: true }))).toMatchObject(expected);
    t.expect((await set.history()).revisions).toMatchObject([
      { revision: 1, source: "shop 1.0.0", message: "adopted from Helm" },
      { revision: 2, source: `shop ${version}`, outcome: "Healthy" },
    ]);
    await set.rollback();
    t.expect([await live("ConfigMap", "old"), await live("ConfigMap", "new")]).toEqual([
      t.expect.anything(),
      undefined,
    ]);
  });

  it.for([
    ["its appVersion", { "Chart.yaml": chartYaml("shop", "1.0.0", "appVersion: b") }, "b a"],
    ["a file that a template reads", { "motd.txt": "b" }, "a b"],
  ])("is upgraded if only %s differs", async ([, edit, expected], t) => {
    const seen = configMap("seen", { it: "{{ .Chart.AppVersion }} {{ .Files.Get `motd.txt` }}" });
    const files = { "Chart.yaml": chartYaml("shop", "1.0.0", "appVersion: a"), "motd.txt": "a" };
    const { set, folder, live } = await released(t, 4, [seen], { files });
    await set.apply(chart(await writeChart({ ...files, ...edit }, folder), { values }), {
      adopt: true,
    });
    t.expect((await live("ConfigMap", "seen")).data.it).toBe(expected);
  });

  it("is not adopted with a subchart that gives other images", async (t) => {
    const subchart = (n) => ({
      "charts/part/Chart.yaml": chartYaml("part"),
      "charts/part/templates/part.yaml": JSON.stringify(
        deployment("part", {
          image: `example.invalid/part:${n}`,
          metadata: annotated({
            at: "{{ now }}",
            seen: "{{ empty (lookup `v1` `Secret` .Release.Namespace `db`) }}",
          }),
        }),
      ),
    });
    const { set, folder } = await released(t, 4, objects, { files: subchart("1") });
    await writeChart(subchart("2"), folder);
    const { message } = await failure(set.apply(chart(folder, { values }), { adopt: true }));
    t.expect(message).toMatch(/a subchart gives other images .*part/);
    await writeChart(subchart("1"), folder);
    await set.apply(chart(folder, { values }), { adopt: true });
    t.expect((await set.history()).revisions).toHaveLength(1);
  });

  it("moves over with patches in place of its post-renderer", async (t) => {
    const script = join(await writeChart({}), "post-render");
    await writeFile(script, `#!/bin/sh\nsed 's/"args":\\["a"/&,"b"/'\n`, { mode: 0o755 });
    const templates = [using(web, {}, { args: ["a"] })];
    const { set, folder, live } = await released(t, 3, templates, {
      flags: ["--post-renderer", script],
    });
    const { spec } = await live("Deployment", "web");
    t.expect(spec.template.spec.containers[0].args).toEqual(["a", "b"]);
    const warnings = [];
    const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
    await set.plan(chart(folder, { values }), { adopt: true, onEvent });
    t.expect(warnings).toEqual([t.expect.stringContaining("a new render would change")]);
    const patch = [{ op: "add", path: "/spec/template/spec/containers/0/args/-", value: "b" }];
    const patches = [{ target: { kind: "Deployment" }, patch }];
    await set.apply(chart(folder, { values }), { adopt: true, patches });
    t.expect((await live("Deployment", "web")).spec).toEqual(spec);
  });

  it("keeps a password that was rotated, and that its chart reads with lookup", async (t) => {
    const password =
      "{{ with lookup `v1` `Secret` .Release.Namespace `db` }}{{ .data.password | b64dec }}{{ else }}first{{ end }}";
    const { set, folder, live, tamper } = await released(t, 4, [secret("db", { password })]);
    const rotated = { data: { password: btoa("rotated-by-hand") } };
    await tamper("Secret", "db", rotated);
    await set.apply(chart(folder, { values }), { adopt: true });
    t.expect(await live("Secret", "db")).toMatchObject(rotated);
  });

  it("keeps a generated password that was rotated, though its chart has no lookup", async (t) => {
    const { set, folder, live, tamper } = await released(t, 4);
    const rotated = { data: { key: btoa("rotated-by-hand") } };
    await tamper("Secret", "db", rotated);
    await set.apply(chart(folder, { values }), { adopt: true });
    await set.apply(chart(folder, { values }));
    t.expect(await live("Secret", "db")).toMatchObject(rotated);
  });

  it("keeps a later rotation of a Secret that its chart makes only once", async (t) => {
    const once = JSON.stringify(secret("db", { key: "{{ randAlphaNum 16 }}" }));
    const template = `{{ if not (lookup "v1" "Secret" .Release.Namespace "db") }}${once}{{ end }}`;
    const files = { "templates/db.yaml": template };
    const { set, folder, live, tamper } = await released(t, 4, [configMap("app")], { files });
    await set.apply(chart(folder, { values }), { adopt: true });
    const rotated = { data: { key: btoa("rotated-by-hand") } };
    await tamper("Secret", "db", rotated);
    await set.apply(chart(folder, { values }));
    t.expect(await live("Secret", "db")).toMatchObject(rotated);
  });

  it.for(helmVersions)(
    "of Helm %i is adopted after a failure only if no object was changed",
    async (version, t) => {
      const { set, helm, folder } = await released(t, version, [configMap("app")]);
      const failing = (event) =>
        writeChart(
          filesOf([
            configMap("app"),
            job("hook", { metadata: hookOf(event), fail: "error", spec: { backoffLimit: 0 } }),
          ]),
        );
      const planning = () => set.plan(chart(folder, { values }), { adopt: true });
      await failure(helm("upgrade", "shop", await failing("pre-upgrade")));
      t.expect(outcomes(await planning())).toEqual({ "ConfigMap/app": "adopted" });
      await failure(helm("upgrade", "shop", await failing("post-upgrade")));
      t.expect((await failure(planning())).message).toMatch(/is failed; .* helm rollback shop 1/);
      await helm("uninstall", "shop");
      await failure(helm("install", "shop", await failing("pre-install")));
      t.expect((await failure(planning())).message).toMatch(/is failed; .* helm uninstall shop/);
    },
  );

  it("is its chart's own after an upgrade with --reuse-values", async (t) => {
    const { set, helm, folder } = await released(t, 4);
    await helm("upgrade", "shop", folder, "--reuse-values");
    await set.apply(chart(folder, { values }), { adopt: true });
    t.expect((await set.history()).revisions).toMatchObject([{ message: "adopted from Helm" }]);
  });

  it("is not upgraded to a version that nobody named", async (t) => {
    const { set } = await released(t, 4, [configMap("app")]);
    const highest = inlineChart(filesOf([configMap("app")], "2.0.0"), { values, isHighest: true });
    t.expect((await failure(set.apply(highest, { adopt: true }))).message).toContain(
      "--chart-version",
    );
  });

  it("is not installed over by a set of another name", async (t) => {
    const { cluster, namespace, folder, link } = await released(t, 4);
    const applying = cluster
      .objectSet("other", { namespace })
      .apply(chart(folder, { values }), { adopt: true });
    t.expect((await failure(applying)).message).toContain(
      `Helm release ${namespace}/shop, so give the set that`,
    );
    t.expect(link.writes()).toEqual([]);
  });

  it("is not adopted while Helm is at work on it", async (t) => {
    const { set, folder, tamper } = await released(t, 4, [configMap("app")]);
    await tamper("Secret", "sh.helm.release.v1.shop.v1", {
      metadata: { labels: { status: "pending-install" } },
    });
    t.expect(
      (await failure(set.apply(chart(folder, { values }), { adopt: true }))).message,
    ).toContain("is pending-install");
  });
});
