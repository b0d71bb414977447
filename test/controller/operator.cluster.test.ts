import { expect, it } from "vitest";
import { spawnExample } from "../support/examples.js";
import { kubectl } from "../support/programs.js";
import { sharedSandbox } from "../support/sandbox.js";
import { eventually, scenario } from "../support/scenario.js";

it("runs the example operator through a resource's life", async (test) => {
  const { namespace, live, tamper, admin } = await scenario(test);
  const operator = spawnExample("operator", sharedSandbox());
  test.onTestFinished(() => void operator.process.kill("SIGKILL"));
  await eventually(() => expect(operator.stdout(), operator.stderr()).toContain("watching Sites"));
  const run = (...args) => kubectl(sharedSandbox(), ["-n", namespace, ...args]);

  await run("apply", "-f", "examples/site.yaml");
  await run("wait", "--for=condition=Ready", "site/hello", "--timeout=60s");
  expect((await live("Service", "hello")).metadata.labels["example.com/name"]).toBe("hello");

  await admin.client.delete("ConfigMap", { namespace, name: "hello" });
  await eventually(async () => expect(await live("ConfigMap", "hello")).toBeDefined());
  await tamper({ apiVersion: "example.com/v1", kind: "Site" }, "hello", { spec: { replicas: 0 } });
  await eventually(async () => expect(await run("get", "sites")).toMatch(/hello +Warning/));

  await run("delete", "site/hello");
  expect(await live("Deployment", "hello")).toBeUndefined();
  operator.process.kill("SIGTERM");
  expect((await operator.exited).code).toBe(0);
});
