import { expect, it } from "vitest";
import { chart } from "../../src/index.js";
import { runHelm } from "../support/chart-repository.js";
import { writeChart } from "../support/charts.js";
import { configMap, secret } from "../support/objects.js";
import { sharedSandbox } from "../support/sandbox.js";
import { scenario } from "../support/scenario.js";

it.for([
  [{}, ["lookalike"]],
  [{ orphan: true }, ["lookalike", "sh.helm.release.v1.shop.v1"]],
])("delete with %j leaves, of an adopted release's Secrets, %j", async ([options, left], t) => {
  const { set, namespace, admin, outside } = await scenario(t);
  const folder = await writeChart({ "templates/app.yaml": JSON.stringify(configMap("app")) });
  const flags = ["-n", namespace, "--kubeconfig", sharedSandbox().kubeconfig];
  await runHelm(await writeChart({}), "install", "shop", folder, ...flags);
  await outside([secret("lookalike", undefined, { labels: { owner: "keelson", name: "shop" } })]);
  await set.apply(chart(folder), { adopt: true });
  await set.delete(options);
  const { items } = await admin.client.list("Secret", { namespace });
  expect(items.map(({ metadata }) => metadata.name)).toEqual(left);
});
