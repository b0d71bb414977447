import { it } from "vitest";
import { runExample } from "../support/examples.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

async function outputOf(name: string, ...args: string[]) {
  const { code, stdout, stderr } = await runExample(name, { ...sharedSandbox(), args });
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

it.concurrent("deploys with progress events, then edits what it deployed", async ({ expect }) => {
  const namespace = await freshNamespace();
  const output = await outputOf("deploy", namespace);
  expect(output).toContain(`Deployment/${namespace}/web created\n`);
  expect(output).toContain(`Deployment/${namespace}/web Current\n`);
  expect(output).toMatch(/\d objects are healthy\n$/);
  expect(await outputOf("typed-edit", namespace)).toBe("web has 4 replicas\n");
});

it.concurrent("deploys a cdk8s chart, and prunes what leaves it", async ({ expect }) => {
  const namespace = await freshNamespace();
  await outputOf("cdk8s", namespace, "eu", "us");
  expect(await outputOf("cdk8s", namespace, "eu")).toBe(
    "regions-eu unchanged\nregions-us deleted\n",
  );
});

it.concurrent("deploys a chart, tests it, and reads its history", async ({ expect }) => {
  expect(await outputOf("chart", await freshNamespace(), "2.0")).toBe(
    "1 blog 1.0.0 Healthy deploy 2.0\nvalues: { tag: '2.0' }\n",
  );
});

it.concurrent("waits by a CEL check", async ({ expect }) => {
  const output = await outputOf("cel-check", await freshNamespace());
  expect(output).toMatch(/^Deployment\S+ Current .*current expression is true/m);
});

it.concurrent("types a custom resource, in a sandbox of its own", async ({ expect }) => {
  expect(await outputOf("custom-resource")).toBe("small: 1 of 2 built\n");
});

it.concurrent("labels, applies and deletes objects without a set", async ({ expect }) => {
  expect((await outputOf("own-inventory", await freshNamespace())).split("\n")).toEqual([
    "labels: keelson.dev/name keelson.dev/namespace",
    "owner: billing",
    "sets: 0",
    "after deletion: undefined",
    "",
  ]);
});
