import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { afterAll, beforeEach, describe, expect, it, vi } from "vitest";
import { readProjectFile } from "../../src/project/file/project-file.js";
import { pushCharts, scratchFolder, startChartRepository } from "../support/chart-repository.js";
import { chartYaml } from "../support/charts.js";
import { keyPair, sign } from "../support/cosign.js";
import { startGitServer } from "../support/git-server.js";
import { startRegistry } from "../support/registry.js";
import { configMapText, projectText, setsAt, setText, writeProject } from "./written-project.js";

const [server, registry] = await Promise.all([startGitServer(), startRegistry()]);
afterAll(() => Promise.all([server.stop(), registry.stop()]));

beforeEach(async () => {
  const home = await scratchFolder();
  const env = { ...server.userEnv, HELM_CONFIG_HOME: home, DOCKER_CONFIG: home };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return () => vi.unstubAllEnvs();
});

const { signal } = new AbortController();
const chart = (version: string, name = "shop", object = "a") => ({
  "Chart.yaml": chartYaml(name, version),
  "templates/a.yaml": configMapText(object),
});
const lock = async (folder: string, options = {}) => (await readProjectFile(folder)).lock(options);
const lockText = (folder: string) => readFile(join(folder, "keelson.lock"), "utf8");
const load = async (folder: string, at = 0) => (await setsAt(folder))[at].load();
const objectOf = async (folder: string, at = 0) =>
  (await load(folder, at)).objects[0].metadata.name;

describe("without a lock", () => {
  it("asks a Git repository once for all sets and clusters of a run", async () => {
    const repository = server.repository();
    const files = { "a/a.yaml": configMapText("a"), "eu/a.yaml": configMapText("eu") };
    await repository.commit({ ...files, "us/a.yaml": configMapText("us") });
    const source = (more: string) => `{git: {url: "${repository.httpsUrl}", ${more}}}`;
    const sets = [
      setText("a", "", source("path: a, ref: {branch: main}")),
      setText("b", "", source("path: '${keelson.cluster}'")),
    ];
    const dev = await (
      await readProjectFile(await writeProject(projectText(sets)))
    ).environment("dev");
    Object.assign(server.seen, { polls: 0, fetches: 0 });
    await dev.setsOn("eu")[0].load();
    await repository.commit({ "us/a.yaml": configMapText("later") });
    expect((await dev.setsOn("eu")[1].load()).objects[0].metadata.name).toBe("eu");
    expect((await dev.setsOn("us")[1].load()).objects[0].metadata.name).toBe("us");
    expect(server.seen).toMatchObject({ polls: 1, fetches: 1 });
  });

  it("reads an index once, and takes 1.10 as written", async () => {
    const charts = await startChartRepository();
    await charts.publish(chart("1.1.0"), chart("1.10.2"), chart("2.0.0", "blog"));
    const sets = [
      setText("a", "", `{chart: {repo: "${charts.url}", name: shop, version: 1.10}}`),
      setText("b", "", `{chart: {repo: "${charts.url}", name: blog}}`),
    ];
    const [a, b] = await setsAt(await writeProject(projectText(sets)));
    expect([(await a.load()).chart.version, (await b.load()).chart.version]).toEqual([
      "1.10.2",
      "2.0.0",
    ]);
    expect(charts.requests.map(({ file }) => file)).toEqual(["index.yaml"]);
  });

  it("merges a repository's values under the project's", async () => {
    const repository = server.repository();
    await repository.commit({ ...chart("1.0.0"), "big.yaml": "{a: 1, b: 1}" });
    const folder = await scratchFolder();
    const source = `{git: {url: "${relative(folder, repository.path)}", valuesFiles: [big.yaml]}}`;
    await writeFile(
      join(folder, "keelson.yaml"),
      projectText([setText("a", "values: {b: 2}", source)]),
    );
    expect((await load(folder)).chart.values).toEqual({ a: 1, b: 2 });
  });
});

describe("a lock", () => {
  it("holds a chart of each environment still, and names no login", async () => {
    const charts = await startChartRepository({ login: `Basic ${btoa("me:hunter2")}` });
    await charts.publish(chart("1.0.0"), chart("2.0.0"));
    const repo = `${charts.url.replace("//", "//me:hunter2@")}?token=hunter2`;
    const source = `{chart: {repo: "${repo}", name: shop, version: "\${keelson.v}"}}`;
    const environments =
      "{prod: {contexts: [a], variables: {v: 2.x}}, dev: {contexts: [b], variables: {v: 1.x}}}";
    const folder = await writeProject(projectText([setText("a", "", source)], environments));
    const { pins } = await lock(folder);
    const entry = (major: number) =>
      `  - set: a\n    kind: chart\n    from: ${charts.url}/shop\n    wanted: ${major}.x\n    version: ${major}.0.0\n    digest: ${pins[major - 1].digest}\n`;
    expect((await lockText(folder)).replace(/^#.*\n/, "")).toBe(
      `format: 1\npins:\n${entry(1)}${entry(2)}`,
    );
    expect(await lock(folder)).toMatchObject({ changes: [] });
    expect(await readdir(folder)).toEqual(["keelson.lock", "keelson.yaml"]);

    await charts.publish(chart("1.1.0"));
    charts.requests.length = 0;
    const { chart: held } = await load(folder);
    expect([held.version, charts.requests]).toEqual(["1.0.0", []]);
    expect((await held.files(signal)).has("templates/a.yaml")).toBe(true);
    expect((await lock(folder)).changes).toMatchObject([
      { set: "a", before: { version: "1.0.0" }, after: { version: "1.1.0" } },
    ]);
  });

  it("refuses a chart that was published again, and warns when it is pinned anew", async () => {
    const charts = await startChartRepository();
    await charts.publish(chart("1.0.0"));
    const source = `{chart: {repo: "${charts.url}", name: shop, version: 1.0.0}}`;
    const folder = await writeProject(projectText([setText("a", "", source)]));
    await lock(folder);
    await charts.publish(chart("1.0.0", "shop", "other"));
    await expect((await load(folder)).chart.files(signal)).rejects.toThrow("published again");
    const onWarning = vi.fn();
    await lock(folder, { onWarning });
    expect(onWarning).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("published again"));
  });

  it("holds branches, tags and ranges still, and moves only the sets that are named", async () => {
    const repository = server.repository();
    const first = await repository.commit({ "a.yaml": configMapText("first") });
    await Promise.all(["1.10", "v1.0.0"].map((it) => repository.tag(it)));
    const refs = ["{}", "{branch: main}", "{tag: 1.10}", "{semver: 1.x}", `{commit: ${first}}`];
    const sets = refs.map((ref, at) =>
      setText(`s${at}`, "", `{git: {url: "${repository.httpsUrl}", ref: ${ref}}}`),
    );
    const folder = await writeProject(projectText(sets));
    expect((await lock(folder)).pins).toMatchObject([
      { wanted: "HEAD", branch: "main", commit: first },
      { wanted: "branch main", branch: "main", commit: first },
      { wanted: "tag 1.10", tag: "1.10", commit: first },
      { wanted: "semver 1.x", tag: "v1.0.0", commit: first },
    ]);
    await repository.commit({ "a.yaml": configMapText("second") });
    await Promise.all(["1.10", "v1.1.0"].map((it) => repository.tag(it)));
    expect((await lock(folder, { only: ["s1"] })).changes.map(({ set }) => set)).toEqual(["s1"]);
    const contents = await Promise.all((await setsAt(folder)).map((it) => it.load()));
    expect(contents.map(({ objects, title }) => [objects[0].metadata.name, title.version])).toEqual(
      [
        ["first", "main"],
        ["second", "main"],
        ["first", "1.10"],
        ["first", "v1.0.0"],
        ["first", undefined],
      ],
    );
    await expect(lock(folder, { only: ["s9"] })).rejects.toThrow("there is no set s9");
  });

  it("holds a registry's tags still, and verifies signatures at every load", async () => {
    const [key, other] = await Promise.all([keyPair(), keyPair()]);
    const { host } = registry;
    const digest = await registry.push("signed:1.10", { file: configMapText("first") });
    await pushCharts(`${host}/charts`, chart("1.0.0"));
    await Promise.all([
      sign(`${host}/signed@${digest}`, key),
      sign(`${host}/charts/shop:1.0.0`, key),
    ]);
    const more = "plainHTTP: true, signedBy: cosign.pub";
    const sets = [
      setText("a", "", `{oci: {ref: "${host}/signed:1.10", ${more}}}`),
      setText("b", "", `{chart: {repo: "oci://${host}/charts", name: shop, ${more}}}`),
    ];
    const folder = await writeProject(projectText(sets), { "cosign.pub": key.publicKey });
    expect((await lock(folder)).pins[0]).toEqual({
      set: "a",
      kind: "oci",
      from: `${host}/signed`,
      wanted: "1.10",
      digest,
    });
    await registry.push("signed:1.10", { file: configMapText("second") });
    await pushCharts(`${host}/charts`, chart("1.0.0", "shop", "second"));
    expect(await objectOf(folder)).toBe("first");
    const files = await (await load(folder, 1)).chart.files(signal);
    expect(Buffer.from(files.get("templates/a.yaml")).toString()).toBe(configMapText("a"));

    await writeFile(join(folder, "cosign.pub"), other.publicKey);
    for (const at of [0, 1]) await expect(load(folder, at)).rejects.toThrow(/sign/);
  });

  it("refuses a source that is new or has changed, and stays as it is if one cannot be resolved", async () => {
    const repository = server.repository();
    await repository.commit({ "a.yaml": configMapText("a") });
    const set = (name: string, branch: string) =>
      setText(name, "", `{git: {url: "${repository.httpsUrl}", ref: {branch: ${branch}}}}`);
    const folder = await writeProject(projectText([set("a", "main")]));
    await lock(folder);
    const before = await lockText(folder);
    await writeFile(
      join(folder, "keelson.yaml"),
      projectText([set("a", "next"), set("b", "main")]),
    );
    await expect(load(folder, 0)).rejects.toThrow(
      /:7: the source of a is not .* run `keelson project lock`/,
    );
    await expect(load(folder, 1)).rejects.toThrow(
      /:8: keelson.lock has no pin for b; run `keelson project lock`/,
    );
    await expect(lock(folder)).rejects.toThrow(/:7: .* no branch next/);
    expect(await lockText(folder)).toBe(before);

    await writeFile(join(folder, "keelson.yaml"), projectText([set("b", "main")]));
    expect((await lock(folder)).changes).toEqual([
      { set: "b", after: expect.anything() },
      { set: "a", before: expect.anything() },
    ]);
  });

  const pin = `{set: a, kind: oci, from: r.example/a, wanted: v1, digest: "sha256:${"0".repeat(64)}"}`;

  it.each([
    ["", "keelson.lock: the file is empty"],
    ["format: 1\npins:\n<<<<<<< HEAD\n", "keelson.lock:3: a merge conflict"],
    [
      "format: 1\npins:\n  - {set: a, kind: oci, from: a, wanted: b}",
      "keelson.lock:3: digest is missing",
    ],
    [`format: 1\npins:\n  - ${pin}\n  - ${pin}\n`, "keelson.lock:4: the source is pinned twice"],
  ])("that is damaged is an error, until all is locked anew: %#", async (text, message) => {
    const folder = await writeProject(projectText([setText("a")]), { "keelson.lock": text });
    await expect(setsAt(folder)).rejects.toThrow(message);
    await expect(lock(folder, { only: ["a"] })).rejects.toThrow(message);
    expect(await lock(folder)).toMatchObject({ pins: [] });
    expect(await setsAt(folder)).toHaveLength(1);
  });

  it("of a newer release is neither used nor replaced", async () => {
    const folder = await writeProject(projectText([setText("a")]), { "keelson.lock": "format: 2" });
    await expect(setsAt(folder)).rejects.toThrow("upgrade Keelson");
    await expect(lock(folder)).rejects.toThrow("upgrade Keelson");
  });
});
