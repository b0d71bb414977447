import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { parseManifests } from "../../../src/index.js";
import { originOf } from "../../../src/objects/origin.js";
import { changedApis, kubeVersionOf } from "../../../src/sources/helm/capabilities.js";
import { chartYaml, writeChart } from "../../support/charts.js";
import { configMap, secret, widgetCrd } from "../../support/objects.js";
import { helmVersions, pathWithHelm } from "../../support/programs.js";
import { ownSandbox, sharedSandbox, uniqueName } from "../../support/sandbox.js";
import { failure, scenario } from "../../support/scenario.js";
import { emptyFolder, only, packed, rendering, showing } from "./rendering.js";

const { shared, render } = rendering();
const signal = new AbortController().signal;
const json = JSON.stringify;
const hook = (name: object, events: string) =>
  json({ ...configMap(""), metadata: { ...name, annotations: { "helm.sh/hook": events } } });

describe.for(helmVersions)("Helm %i", (version) => {
  beforeEach(async () => void vi.stubEnv("PATH", await pathWithHelm(version)));

  test("shows templates the cluster and the values that helm itself would", async () => {
    // Other tests add and remove groups meanwhile, but none of these.
    const apis = `{{ range sortAlpha .Capabilities.APIVersions }}{{ if regexMatch "^(v1|apps|policy|autoscaling)" . }}{{ . }} {{ end }}{{ end }}`;
    const pipelines = {
      version: ".Capabilities.KubeVersion.Version",
      release: "toJson .Release",
      values: "toJson .Values",
      numbers: `printf "%v %v" .Values.float (index .Values "a.b" 0)`,
      namespace: `(lookup "v1" "Namespace" "" "kube-system").metadata.uid`,
    };
    const files = only(`${showing(pipelines)}  apis: ${apis}\n  last: |\n    line\n`);
    const values = { float: 20250101, "a.b": [20250101], text: "no\u0085😀" };
    const { objects } = await render(files, { chart: { values, integers: [["a.b", 0]] } });

    const folder = await writeChart({ ...files, given: 'float: 20250101\ntext: "no\\N😀"' });
    const args = [
      "install",
      "web",
      folder,
      "--dry-run=server",
      "-o=json",
      `-n=${shared.namespace}`,
    ];
    const { stdout } = await promisify(execFile)(
      "helm",
      [...args, `--values=${folder}/given`, "--set=a\\.b[0]=20250101"],
      {
        env: {
          PATH: process.env.PATH,
          HOME: await emptyFolder(),
          KUBECONFIG: sharedSandbox().kubeconfig,
        },
      },
    );
    expect(objects).toEqual(parseManifests(JSON.parse(stdout).manifest));
    expect(objects[0]!.data).toMatchObject({
      numbers: "2.0250101e+07 20250101",
      apis: expect.stringContaining("apps/v1/Scale"),
    });
  });

  test.for([
    [7, true],
    [3, false],
  ] as const)(
    "gives every template revision %i, with IsUpgrade %s",
    async ([revision, isUpgrade]) => {
      const shown = { release: `printf "%d %t" .Release.Revision .Release.IsUpgrade` };
      const { objects } = await render(
        {
          ...only(showing(shown)),
          "charts/db/Chart.yaml": chartYaml("db"),
          "charts/db/templates/z/z/z.yaml": showing(shown, "db"),
        },
        { release: { revision, isUpgrade } },
      );
      const data = { release: `${revision} ${isUpgrade}` };
      expect(objects.map((it) => it.data)).toEqual([data, data]);
    },
  );

  test("gives the manifest, then named hooks, with origins, notes and warnings", async () => {
    const { objects, notes, warnings } = await render(
      {
        "templates/a.yaml": [
          hook({ generateName: "migrate-" }, "pre-upgrade"),
          hook({ generateName: "migrate-" }, "post-upgrade"),
          hook({ name: "old" }, "crd-install"),
        ].join("\n---\n"),
        [`templates/${"é".repeat(120)}.yaml`]: `---\n# nothing\n---\n${json(configMap("plain"))}\n---\n`,
        "templates/NOTES.txt": "Hello {{ .Release.Name }}",
      },
      { release: { revision: 4, isUpgrade: true } },
    );
    expect(objects.map((it) => [it.metadata.name, originOf(it)])).toEqual([
      ["plain", `shop/templates/${"é".repeat(120)}.yaml`],
      ["migrate-4", "shop/templates/a.yaml"],
      ["migrate-4-2", "shop/templates/a.yaml"],
    ]);
    expect(notes).toBe("Hello web");
    expect(warnings).toEqual([expect.stringContaining("the unknown hook crd-install is left out")]);
  });

  test("counts as served the crds/ of the chart and of its enabled subcharts", async () => {
    const groups = ["top", "on", "off"].map((it) => `${uniqueName(it)}.example.com`);
    const [top, on, off] = groups.map((group) => json(widgetCrd(group)));
    const dependencies = ["on", "off"].map((name) => ({
      name,
      version: "1.0.0",
      condition: `${name}Enabled`,
    }));
    const has = groups.map((it) => `(.Capabilities.APIVersions.Has "${it}/v1/Widget")`);
    const { crds, data, capabilities } = await render(
      {
        "Chart.yaml": chartYaml(
          "shop",
          "1.0.0",
          `kubeVersion: ">=1.30"\ndependencies: ${json(dependencies)}`,
        ),
        "values.yaml": "onEnabled: false",
        "crds/top.json": top!,
        "crds/README.md": "text",
        "charts/on-1.0.0.tgz": await packed({
          "Chart.yaml": chartYaml('"on"'),
          "crds/a.yaml": `${on}\n---\n${top}`,
        }),
        "charts/off/Chart.yaml": chartYaml('"off"'),
        "charts/off/crds/a.yaml": off!,
        ...only(
          showing({
            has: `list ${has.join(" ")}`,
            one: `lookup "${groups[0]}/v1" "Widget" "default" "a" | len`,
            all: `(lookup "${groups[0]}/v1" "Widget" "" "").items | len`,
          }),
        ),
      },
      { chart: { values: { onEnabled: true, offEnabled: false } } },
    );
    expect(crds.map((it) => it.spec.group)).toEqual(groups.slice(0, 2));
    expect(data).toEqual({ has: "[true true false]", one: "0", all: "0" });
    expect(capabilities).toMatchObject({ groups: [groups[2]], apis: [] });
  });

  test("looks up with the client's rights, and asks the cluster nothing else", async (t) => {
    const { cluster, link, namespace, outside } = await scenario(t);
    await outside([secret("db")]);
    const lookup = (name: string) => `(lookup "v1" "Secret" .Release.Namespace "${name}")`;
    const files = only(
      showing({
        found: `${lookup("db")}.data.password | b64dec`,
        again: `${lookup("db")}.metadata.name`,
        missing: `len ${lookup("none")}`,
        listed: `len ${lookup("")}.items`,
      }),
    );
    const { data } = await render(files, { client: cluster.client, release: { namespace } });
    expect(data).toEqual({ found: "hunter22", again: "db", missing: "0", listed: "1" });
    const secrets = `/api/v1/namespaces/${namespace}/secrets`;
    expect(link.requests.map(({ method, path }) => `${method} ${path}`).sort()).toEqual(
      ["/api", secrets, `${secrets}/db`, `${secrets}/none`, "/apis", "/version"].map(
        (it) => `GET ${it}`,
      ),
    );

    const client = cluster.client.impersonating({ user: "nobody" });
    expect(await failure(render(files, { client, release: { namespace } }))).toMatchObject({
      code: "Forbidden",
      message: expect.stringMatching(
        /a\.yaml:5: .*User "nobody" cannot get .*lookup needs that right$/,
      ),
    });
  });

  const withChartYaml = (more: string) => ({ "Chart.yaml": chartYaml("shop", "1.0.0", more) });
  test.for([
    [
      "shop/templates/_a.tpl:2 (included from shop/templates/a.yaml:1): at <.Values.a.b>: nil pointer",
      {
        ...only('{{ include "a" . }}'),
        "templates/_a.tpl": '{{ define "a" }}\n{{ .Values.a.b }}{{ end }}',
      },
    ],
    ["shop/templates/a.yaml:2: give a host", only('\n{{ required "give a host" .Values.host }}')],
    ['shop/templates/a.yaml:1: function "env" not defined', only('{{ env "HOME" }}')],
    [
      "shop/templates/a.yaml renders invalid YAML: line 2: mapping values are not",
      only("a: b\nc: d: e"),
    ],
    [
      "the values do not meet the schema of shop: at '/a': got string, want integer",
      {
        "values.yaml": "a: x",
        "values.schema.json": '\ufeff{"properties": {"a": {"type": "integer"}}}',
      },
    ],
    ["it needs Kubernetes <1.20, but the cluster runs v1.", withChartYaml('kubeVersion: "<1.20"')],
    [
      'charts/ lacks the dependencies db; run "helm dependency build"',
      withChartYaml("dependencies: [{name: db, version: 1.0.0}]"),
    ],
    ["it is a library chart", withChartYaml("type: library")],
  ] as const)("says: %s", async ([message, files]) => {
    // Helm checks less on an upgrade.
    const error = await failure(render(files, { release: { revision: 2, isUpgrade: true } }));
    expect(error.code).toBe("InvalidInput");
    expect(error.message).toContain(`chart shop 1.0.0: ${message}`);
  });

  test.for([false, true])("refuses too long a name, with IsUpgrade %s", async (isUpgrade) => {
    const release = { name: "a".repeat(54), revision: 2, isUpgrade };
    await expect(render({}, { release })).rejects.toThrow("Helm limits to 53 characters");
  });

  test("shows no Secret value in an error or a warning", async () => {
    const { cluster, namespace } = shared;
    const name = uniqueName("db");
    await cluster.manager.apply([secret(name, { password: 'hunter2\n"stored"' })], { namespace });
    const given = `hunter2 it's "given"`;
    // Some values are also helm's own words.
    const chart = {
      values: { a: given, b: "hunter2" },
      sensitive: [given, "hunter2", "error", "1"],
    };
    const listed = `(index (lookup "v1" "Secret" .Release.Namespace "").items 0).data.password`;
    const messages = await Promise.all([
      failure(render(only(`{{ fail (printf "%s %q" ${listed} (b64dec ${listed})) }}`))),
      failure(render(only("{{ fail (cat .Values.a .Values.b) }}"), { chart })),
      failure(
        render({ "values.schema.json": '{"properties": {"a": {"pattern": "^x"}}}' }, { chart }),
      ),
      failure(render(only("a: *{{ `hunter3` }}"), { chart })),
    ]).then((errors) => errors.map(({ message }) => message.replace("chart shop 1.0.0: ", "")));
    expect(messages).toEqual([
      'shop/templates/a.yaml:1: *** "***"',
      "shop/templates/a.yaml:1: *** ***",
      "the values do not meet the schema of shop: at '/a': '***' does not match pattern '^x'",
      expect.stringContaining("renders invalid YAML: unknown anchor; quote"),
    ]);
    const { warnings } = await render(
      { "values.yaml": "a: {b: {c: hunter2-default}, d: hunter2-default}" },
      { chart: { values: { a: { b: "hunter2", d: { e: "hunter2" } } } } },
    );
    expect(warnings.join()).toContain("shop.a.b");
    expect(warnings.join()).not.toContain("hunter2");
  });
});

describe("capabilities", () => {
  const has = (api: string) => `{{ if .Capabilities.APIVersions.Has ${api} }}{{ end }}`;
  const changes = ({ capabilities }) => changedApis(capabilities, shared.cluster.client, signal);

  test("report a new or removed API only to a chart that could care", async () => {
    const { client, manager } = shared.cluster;
    const group = `${uniqueName("new")}.example.com`;
    const [api, crd] = [`${group}/v1`, widgetCrd(group)];
    const ranging = only("{{ range .Capabilities.APIVersions }}{{ end }}");
    const [plain, other, asking, byValue, any, own] = await Promise.all([
      render(only(`# ${api}`)),
      render(only(has('"policy/v1"'))),
      render(only(has(`"${api}"`))),
      render(only(has(".Values.api")), { chart: { values: { api } } }),
      render(ranging),
      render({ ...ranging, "templates/crd.yaml": json(crd) }),
    ]);
    const kubeVersion = await kubeVersionOf(client, signal);
    expect(kubeVersion).toMatch(/^1\.\d+$/);
    expect(plain.capabilities).toMatchObject({ kubeVersion, groups: [], apis: [] });
    expect(other.capabilities).toMatchObject({ groups: ["policy"], apis: ["policy/v1"] });

    await manager.apply([crd], { wait: true });
    await expect
      .poll(() => client.discovery.find({ apiVersion: api, kind: "Widget" }))
      .toBeDefined();
    const told = await Promise.all([plain, other, asking, byValue, any, own].map(changes));
    expect(told.map(({ added }) => added.includes(api))).toEqual([
      false,
      false,
      true,
      true,
      true,
      false,
    ]);

    const since = await render(only(has(`"${api}"`)));
    await manager.delete([crd]);
    await expect
      .poll(() => client.discovery.catalog({}).then(() => changes(since)))
      .toEqual({ added: [], removed: [api] });
  });

  test("do not include crds/ that will not be applied", async () => {
    const group = `${uniqueName("skipped")}.example.com`;
    const files = {
      "crds/a.yaml": json(widgetCrd(group)),
      ...only(showing({ has: `.Capabilities.APIVersions.Has "${group}/v1"` })),
    };
    expect(await render(files, { skipCrds: true })).toMatchObject({
      crds: [widgetCrd(group)],
      data: { has: "false" },
    });
  });
});

// Such an API would hold up the deletion of other tests' namespaces.
describe("an API that is unavailable", () => {
  const sandbox = ownSandbox({ controllerManager: false });

  test("is reported, fails only a lookup of its own, and does not count as removed", async (t) => {
    const { cluster, namespace, outside } = await scenario(t, sandbox());
    const { client } = cluster;
    const [group, api] = ["dead.example.com", "dead.example.com/v1"];
    const spec = { group, version: "v1", groupPriorityMinimum: 1, versionPriority: 1 };
    await outside([
      {
        apiVersion: "apiregistration.k8s.io/v1",
        kind: "APIService",
        metadata: { name: `v1.${group}` },
        spec: { ...spec, service: { namespace, name: "none" } },
      },
    ]);
    await expect.poll(async () => (await client.discovery.all()).unavailable).toEqual([api]);
    for (const version of helmVersions) {
      vi.stubEnv("PATH", await pathWithHelm(version));
      const files = only(showing({ has: `.Capabilities.APIVersions.Has "${api}"` }));
      expect(await render(files, { client })).toMatchObject({
        data: { has: "false" },
        capabilities: { apis: [], unavailable: [group] },
        warnings: [],
      });
    }
    const looking = render(only(`{{ lookup "${api}" "Widget" "" "" }}`), { client });
    await expect(looking).rejects.toMatchObject({ code: "Unavailable", retryable: true });
    const stored = { kubeVersion: "1.34", apis: [api], groups: [group], unavailable: [] };
    expect(await changedApis(stored, client, signal)).toEqual({ added: [], removed: [] });
  });
});
