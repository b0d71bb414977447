import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, it } from "vitest";
import { chart } from "../../../src/index.js";
import { chartYaml, objectWrites, writeChart } from "../../support/charts.js";
import { configMap, deployment, hookOf, secret } from "../../support/objects.js";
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

async function released(t, version, templates = objects) {
  const s = await scenario(t);
  const env = { PATH: await pathWithHelm(version), KUBECONFIG: sharedSandbox().kubeconfig };
  const folder = await writeChart(filesOf(templates));
  const home = await writeChart({});
  const helm = async (...args) =>
    (
      await promisify(execFile)("helm", [...args, "-n", s.namespace], {
        env: { ...env, HOME: home },
      })
    ).stdout;
  await helm("install", "shop", folder, "--set", "size=2,password=hunter22");
  return { ...s, helm, folder };
}

describe("a Helm release", () => {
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
