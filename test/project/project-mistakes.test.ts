import { expect, it } from "vitest";
import { readProjectFile } from "../../src/project/file/project-file.js";
import { failureOf, head, projectText, setText, writeProject } from "./written-project.js";

async function mistakesIn(text: string) {
  const folder = await writeProject(text);
  return (await failureOf(folder, readProjectFile(folder))).map((it) =>
    it.replace("keelson.yaml:", ""),
  );
}

it("reports all mistakes together, each with its line", async () => {
  const text = `# A comment
---
${head}  environments:
    dev:
      contexts: []
      waves: [2, 1]
  sets:
    - name: a
      namspace: shop
      source:
        path: a
      dependsOn:
        - name: b
        - name: ingres
    - name: b
      namespace: shop
      source: {
        chart: {repo: "https://charts.example.com",
          name: web, verison: 1.x}}
      dependsOn: [{name: a}]
    - name: ingress
      namespace: shop
      wait: true
      wait: false
`;
  expect(await mistakesIn(text)).toEqual([
    "9: contexts must not be empty",
    expect.stringMatching(/^10: the wave of size 1 adds no cluster/),
    "13: unknown key namspace; did you mean namespace?",
    "16: dependsOn forms a cycle: a → b → a",
    "18: there is no set ingres; the project has a, b, ingress; did you mean ingress?",
    "23: unknown key verison; did you mean version?",
    "25: source is missing",
    "28: a key is repeated; join the two, or remove one",
  ]);
});

it("reports ten of the cycles among sets that all depend on each other", async () => {
  const dependsOn = ["a", "b", "c", "d", "e", "f"].map((name) => ({ name }));
  const source = { manifests: ["app"] };
  const sets = dependsOn.map(({ name }) => ({ name, namespace: "shop", source, dependsOn }));
  const text = `${head}  environments: {dev: {contexts: [dev]}}\n  sets: ${JSON.stringify(sets)}\n`;
  const mistakes = await mistakesIn(text);
  expect(mistakes.filter((it) => it.includes("forms a cycle"))).toHaveLength(10);
});

it("reports a mistake behind an anchor once, where it is written", async () => {
  const text = `${head}  environments: {dev: {contexts: [dev]}}
  sets:
    - &first
      name: a
      namespace: shop
      source: &source
        pth: a
      timeot: 1m
    - <<: *first
      name: b
      wait: maybe
    - {name: c, namespace: shop, source: *source}
`;
  expect(await mistakesIn(text)).toEqual([
    "11: unknown key pth; did you mean path?",
    "12: unknown key timeot; did you mean timeout?",
    "15: wait must be true or false",
  ]);
});

it.each([
  ["interval: 5m", "a project has no interval: only the controller keeps watch"],
  ["valuesFrom: []", "a project has no valuesFrom: write valuesFiles"],
  ["depends: []", "did you mean dependsOn?"],
  ["colour: red", "unknown key colour; the keys here are name, namespace, source,"],
  ["dependsOn: [b]", "an item of dependsOn must be a map, as in {name: …}"],
  ["dependsOn: [{name: a}]", "cycle: a → a"],
  [
    "environments: [dev, prod, prd]",
    "no environment prd; the project has dev, prod; did you mean prod?",
  ],
  ["environments: []", "environments must not be empty"],
  ["environments: ", "environments must not be empty"],
  ["timeout: 300", "timeout must be a duration such as 30s"],
  ["timeout: 0s", "timeout must be at least 1s"],
  ["history: 251", "history is past the limit of 250"],
  ["maxDeletes: many", "maxDeletes must be a number from 0, or a percentage"],
  ["maxDeletes: -5%", "maxDeletes must be a whole number"],
  ["deletion: orphan", "deletion must be Delete or Orphan"],
  ["variables: {cluster: x}", "${keelson.cluster} is always defined"],
  ["variables: {size: }", "size has no value"],
  ["patches: [{target: {knd: Service}, patch: '[]'}]", "did you mean kind?"],
  ["patches: [{patch: '[{op: remove, path: /a}]'}]", "a JSON patch needs a target"],
  ["valuesFiles: ['${keelson.size}.yaml']", "${keelson.size} is not defined"],
])("refuses a set with %s", async (field, message) => {
  const mistakes = await mistakesIn(projectText([setText("a", field)]));
  expect(mistakes).toEqual([expect.stringContaining(message)]);
  expect(mistakes[0]).toMatch(/^7: /);
});

it.each([
  ["{}", "source takes exactly one of path, chart, git, oci, inline"],
  ["{path: a, oci: {ref: registry.example/a}}", "exactly one"],
  ["web", "source must be a map, as in {path: …}"],
  ["{chart: {repo: ./charts, name: a}}", "repo must be a URL"],
  ["{chart: {repo: 'oci://a.example', name: a, secret: s}}", "log in with helm repo add"],
  [
    "{chart: {repo: 'oci://a.example', name: a, signedBy: {secret: s}}}",
    "the path of a public key",
  ],
  ["{chart: {repo: 'oci://a.example', name: a, signedBy: }}", "signedBy has no value"],
  ["{git: {url: ../a, ref: {branch: a, tag: b}}}", "ref takes one of"],
  ["{git: {url: ../a, ref: {commit: 1234567}}}", "commit must be a whole ID"],
  [
    "{git: {url: ../a, ref: {branch: '${keelson.cluster}'}}}",
    "branch cannot hold ${keelson.cluster}",
  ],
  ["{oci: {ref: web}}", "not a valid OCI reference"],
])("refuses the source %s", async (source, message) => {
  expect(await mistakesIn(projectText([setText("a", "", source)]))).toEqual([
    expect.stringContaining(message),
  ]);
});

it.each([
  [
    ["{name: a, targetNamespace: b, source: {path: a}}"],
    "7: a project has no targetNamespace: write namespace",
  ],
  [[setText("a", "environments: [dev]")], "5: the environment prod has no sets"],
  [[setText("a"), setText("a", "environments: [dev]")], "8: there is another set a"],
  [
    [setText("a", "environments: [dev]"), setText("b", "dependsOn: [{name: a}]")],
    "8: b depends on a, which is not in the environment prod",
  ],
  [Array.from({ length: 501 }, (_, at) => setText(`s${at}`)), "6: sets is past the limit of 500"],
])("refuses sets that do not fit together: %#", async (sets, message) => {
  expect(await mistakesIn(projectText(sets))).toEqual([expect.stringContaining(message)]);
});

it.each([
  ["", "1: the file is empty"],
  ["- a\n", "1: the file must be a map"],
  [`${projectText([setText("a")])}  sets: [${setText("b")}]\n`, "8: a key is repeated"],
  [`${projectText([setText("a")])}---\na: b\n`, "9: the file must hold only one document"],
  [projectText([setText("a", "", "{path: ${keelson.dir}}")]), "quote a value that holds a brace"],
  [`${head}<<<<<<< HEAD\n`, "5: a merge conflict is unresolved"],
  [projectText([setText("a")], "{}"), "5: a project has from 1 to 100 environments"],
  [projectText([setText("a")], "{Prod: {contexts: [a]}}"), "5: an environment's name must be"],
  [`#${" ".repeat(2 ** 22)}`, "the file is past the limit of 4 MiB"],
])("refuses a malformed file: %#", async (text, message) => {
  expect(await mistakesIn(text)).toEqual([expect.stringContaining(message)]);
});

it("names the environments that lack a variable", async () => {
  const environments = "{dev: {contexts: [a], variables: {dir: a}}, prod: {contexts: [b]}}";
  const text = projectText([setText("a", "", "{path: '${keelson.dir}'}")], environments);
  expect(await mistakesIn(text)).toEqual([
    expect.stringContaining("7: in prod: path: ${keelson.dir} is not defined"),
  ]);
});

it("quotes no value", async () => {
  const sets = [
    setText("a", "variables: {token:hunter2}, token:hunter2, wait: hunter2, values: hunter2"),
    setText("b", "", "{git: {url: 'https://me:hunter2@git.example.com/a'}}"),
    setText("c", "", "{chart: {repo: 'me:hunter2@example.com', name: a}}"),
  ];
  const mistakes = await mistakesIn(projectText(sets));
  expect(mistakes).toHaveLength(6);
  expect(mistakes.join()).not.toContain("hunter2");
});
