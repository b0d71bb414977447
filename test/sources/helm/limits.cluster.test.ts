import { spawnSync } from "node:child_process";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { KiB, MiB } from "../../../src/objects/size.js";
import { Gateway } from "../../../src/sources/helm/gateway.js";
import { renderLimits } from "../../../src/sources/renderer/limits.js";
import { chartYaml, writeChart } from "../../support/charts.js";
import { spawnKeelson } from "../../support/command.js";
import { deadline } from "../../support/deadline.js";
import { listen } from "../../support/ports.js";
import { helmVersions, pathWithHelm } from "../../support/programs.js";
import { eventually, failure, scenario } from "../../support/scenario.js";
import { emptyFolder, only, packed, rendering, showing } from "./rendering.js";

const { render } = rendering();
const loop =
  "{{ $n := until 99999 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}";
const lookups = (count: number) =>
  only(
    `{{ range until ${count} }}{{ $_ := lookup "v1" "Secret" "default" (print "a" .) }}{{ end }}`,
  );

describe.for(helmVersions)("Helm %i", (version) => {
  beforeEach(async () => void vi.stubEnv("PATH", await pathWithHelm(version)));

  test("fetches no URL and reads no file for a schema, and checks the other schemas", async () => {
    let requests = 0;
    const server = createServer((_, response) => (requests++, response.end("false")));
    const url = `http://127.0.0.1:${await listen(server)}/a.json`;
    onTestFinished(() => void server.close());
    const file = join(await emptyFolder(), "a.json");
    await writeFile(file, "false");
    const withSchema = (name: string, schema: string, more = {}) =>
      packed({ "Chart.yaml": chartYaml(name), "values.schema.json": schema, ...more });
    const own = {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      $id: url,
      properties: { a: { $ref: "#/$defs/a" } },
      $defs: { a: { type: "string" } },
    };
    const files = {
      "values.schema.json": JSON.stringify(own),
      "charts/a.tgz": await withSchema("s1", `{"$schema": "${url}"}`, {
        "charts/b.tgz": await withSchema("s2", `{"allOf": [{"\\u0024ref": "${url}"}]}`),
      }),
      "charts/c.tgz": await withSchema("s3", `{"$ref": "file://${file}"}`),
      "charts/d.tgz": await withSchema("s4", `{"$id": "${url}", "$dynamicRef": "b.json"}`),
    };
    const { warnings } = await render(files);
    expect(warnings).toEqual(Array(4).fill(expect.stringContaining("the values were not checked")));
    await expect(render(files, { chart: { values: { a: 1 } } })).rejects.toThrow("want string");
    expect(requests).toBe(0);
  });

  test("is refused more memory than the limit", async () => {
    await expect(render(only('{{ repeat 2000000000 "x" | len }}'))).rejects.toThrow(
      "helm needed more memory than the limit of 512 MiB",
    );
  });
});

test.for([
  ["rendering took longer than the limit of 300ms", only(loop), { time: 300 }],
  ["more output than the limit of 64 KiB", only('# {{ repeat 99999 "x" }}'), { output: 64 * KiB }],
  [
    "more messages than the limit of 1 KiB",
    only('{{ fail (repeat 9999 "x") }}'),
    { messages: KiB },
  ],
  [
    "a document is larger than the limit of 1 KiB",
    only('a: {{ repeat 9999 "x" }}'),
    { document: KiB },
  ],
  ["more lookups than the limit of 3", lookups(4), { lookups: 3 }],
  [
    "larger than the limit of 1 KiB",
    only('{{ lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "" }}'),
    { lookupBytes: KiB },
  ],
  [
    "lookups fetch more than the limit of 1 KiB",
    only(
      '{{ range list "default" "kube-system" "kube-public" }}{{ lookup "v1" "Namespace" "" . }}{{ end }}',
    ),
    { lookupBytes: KiB },
  ],
  ["it is not a plain path", { "templates/../values.schema.json": "{}" }, {}],
  ["it is not a plain path", { "charts\\a.tgz": "" }, {}],
  ["it is not a plain path", { "values.schema.json\0": "{}" }, {}],
  ["charts/a.tgz: it is damaged", { "charts/a.tgz": "text" }, {}],
] as const)("refuses a chart, and leaves no file: %s", async ([message, files, limits]) => {
  const temporary = await emptyFolder();
  vi.stubEnv("TMPDIR", temporary);
  await expect(render(files, { limits })).rejects.toThrow(message);
  expect(await readdir(temporary)).toEqual([]);
});

test("refuses nested archives that inflate past the limit", async () => {
  const inner = Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(MiB))));
  const outer = await packed({ "Chart.yaml": chartYaml("a"), "charts/b.tgz": inner });
  await expect(render({ "charts/a.tgz": outer })).rejects.toThrow("past the limit of 64 MiB");
});

test("blames a slow cluster, not the chart, and tries again", async (t) => {
  const { cluster, link } = await scenario(t);
  const { timeout, expire } = deadline();
  link.intercept(({ path }) => (path.endsWith("/a0") ? (expire(), "stall") : undefined));
  const options = { client: cluster.client, limits: { time: timeout } };
  expect(await failure(render(lookups(1), options))).toMatchObject({
    retryable: true,
    message: expect.stringContaining("while waiting for the cluster"),
  });
});

test("does not take a proxy's 404 for a missing Secret", async (t) => {
  const { cluster, link } = await scenario(t);
  link.intercept(({ path }) => (path.endsWith("/a0") ? { status: 404, body: "gone" } : undefined));
  expect(await failure(render(lookups(1), { client: cluster.client }))).toMatchObject({
    code: "Unavailable",
  });
});

test("renders for one tenant while another's charts loop", async () => {
  const stop = new AbortController();
  const options = { signal: stop.signal, chart: { tenant: "a" }, limits: { time: 600_000 } };
  const looping = [1, 2, 3].map(() => failure(render(only(loop), options)));
  onTestFinished(() => stop.abort());
  const { data } = await render(only(showing({ a: "1" })), { chart: { tenant: "b" } });
  expect(data).toEqual({ a: "1" });
  stop.abort();
  expect(await Promise.all(looping)).toMatchObject(Array(3).fill({ code: "Aborted" }));
});

test("the gateway passes on nothing but a get or a list, under its own prefix", async (t) => {
  const { cluster, link } = await scenario(t);
  const { client } = cluster;
  const signal = new AbortController().signal;
  const view = Promise.resolve({
    version: {},
    catalog: await client.discovery.catalog({}),
    crds: [],
  });
  link.requests.length = 0;
  const pods = "/api/v1/namespaces/default/pods";
  const statuses = await new Gateway({ client, view, signal, limits: renderLimits }).serve(
    (server) =>
      Promise.all(
        [
          fetch(new URL(pods, server)),
          fetch(`${server}${pods}`, { method: "DELETE" }),
          fetch(`${server}${pods}/a/log`),
          fetch(`${server}${pods}/a%2Flog`),
          fetch(`${server}/api/v1/watch/pods`),
          fetch(`${server}/metrics`),
          fetch(`${server}${pods}?watch=true`),
        ].map(async (answer) => (await answer).status),
      ),
  );
  expect(statuses).toEqual([404, 405, 403, 403, 403, 404, 200]);
  expect(link.requests.map(({ path }) => path)).toEqual([pods]);
});

describe("the helm on PATH", () => {
  async function withScript(script: string) {
    const folder = await emptyFolder();
    await writeFile(join(folder, "helm"), `#!/bin/sh\n${script}`, { mode: 0o755 });
    vi.stubEnv("PATH", folder);
    return folder;
  }

  test("may be missing", async () => {
    vi.stubEnv("PATH", await emptyFolder());
    await expect(render({})).rejects.toThrow(/needs helm on PATH; .*helm\.sh/);
  });

  test.for([
    [`echo 'Error: invalid argument "server" for "--dry-run" flag' >&2; exit 1`, "is too old"],
    ["exec manager-of-versions exec helm", "put the real program first on PATH"],
    ["exit 0", "helm did not print a release"],
  ])("may be no use: %s", async ([script, message]) => {
    await withScript(script!);
    await expect(render({})).rejects.toThrow(message);
  });

  test("ends, and its folder goes, when the command is killed", async (t) => {
    const { link, namespace } = await scenario(t);
    const [temporary, pidFile] = [await emptyFolder(), join(await emptyFolder(), "pid")];
    const chart = await writeChart({});
    const { PATH } = process.env;
    // The real one would end by itself, if it had yet to ask the gateway something.
    await withScript(`echo $$ > ${pidFile}; exec /bin/sleep 600`);
    const { process: child } = spawnKeelson(["apply", "shop", "-n", namespace, "--chart", chart], {
      kubeconfig: link.kubeconfig,
      env: { TMPDIR: temporary },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await eventually(async () => expect(await readFile(pidFile, "utf8")).toMatch(/\n/));
    const args = ["-o", "stat=", "-p", (await readFile(pidFile, "utf8")).trim()];
    // In a container, nothing may ever collect a process that has ended.
    const isRunning = () =>
      /^\s*[^Z\s]/.test(String(spawnSync("ps", args, { env: { PATH } }).stdout));
    const folders = async () => (await readdir(temporary)).filter((it) => it.includes("render"));
    expect([isRunning(), await folders()]).toEqual([true, [expect.any(String)]]);

    child.kill("SIGKILL");
    await eventually(async () => expect([isRunning(), await folders()]).toEqual([false, []]));
  });

  test("gets nothing of the environment, and no value on disk or in its arguments", async () => {
    const seen = join(await emptyFolder(), "seen");
    await withScript(`{ export -p; echo "$@"; /bin/cat *; } > ${seen}`);
    vi.stubEnv("TOKEN", "hunter2");
    await failure(render({}, { chart: { values: { password: "hunter2" } } }));
    const text = await readFile(seen, "latin1");
    expect(text).toContain("HELM_DRIVER");
    expect(text).not.toMatch(/hunter2|token/i);
  });
});
