import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { parseManifests } from "../../src/index.js";
import { writeFiles } from "../support/charts.js";
import { newAuthority, serverCertificate } from "../../src/sandbox/certificate.js";
import { spawnExample, runExample } from "../support/examples.js";
import { kubectl } from "../support/programs.js";
import { grant } from "../support/rights.js";
import { ownSandbox, serviceAccountKubeconfig } from "../support/sandbox.js";
import { eventually, failure, scenario } from "../support/scenario.js";

const tutorial = readFileSync("docs/library/operator-tutorial.md", "utf8");
const blocksOf = (language: string) =>
  [...tutorial.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(
    ([, it]) => it,
  );
// The operator watches every namespace, and its webhook reviews them all.
const sandbox = ownSandbox();

async function startOperator(test, options) {
  const operator = spawnExample("operator/main", options);
  test.onTestFinished(() => void operator.process.kill("SIGKILL"));
  await eventually(() => expect(operator.stdout(), operator.stderr()).toContain("watching Sites"));
  return () => (operator.process.kill("SIGTERM"), operator.exited);
}

it("has the whole example in the tutorial, in under 200 lines", () => {
  const files = readdirSync("examples/operator").map((name) =>
    readFileSync(`examples/operator/${name}`, "utf8"),
  );
  expect([...blocksOf("ts"), blocksOf("yaml")[0]].sort()).toEqual(files.sort());
  expect(files.join("").split("\n").length).toBeLessThan(200);
});

it("passes the example's own tests", async () => {
  const { code, stdout } = await runExample("operator/operator.test", sandbox());
  expect(stdout).toMatch(/pass 2\b/);
  expect(code).toBe(0);
});

it("runs the example beside a sandbox, and then under the tutorial's role", async (test) => {
  const { namespace, admin, live } = await scenario(test, sandbox());
  const run = (line: string) => kubectl(sandbox(), ["-n", namespace, ...line.split(" ")]);
  const stopLocal = await startOperator(test, sandbox());
  await run("apply -f examples/operator/blog.yaml");
  const site = await live({ apiVersion: "example.com/v1", kind: "Site" }, "blog");
  const copy = { ...site, metadata: { name: "copy", namespace }, status: undefined };
  expect((await failure(admin.client.create(copy))).message).toContain(`${namespace}/blog`);
  expect((await stopLocal()).code).toBe(0);

  const [role] = parseManifests(blocksOf("yaml")[1]);
  await admin.client.create(role);
  const kubeconfig = await serviceAccountKubeconfig(sandbox(), namespace, "operator");
  await grant(admin, {
    kind: "ClusterRoleBinding",
    metadata: role.metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: role.kind, ...role.metadata },
    subjects: [{ kind: "ServiceAccount", namespace, name: "operator" }],
  });
  const { certificate, key } = serverCertificate(newAuthority().key);
  const folder = await writeFiles({ "tls.crt": certificate, "tls.key": key });
  const env = { TLS_FOLDER: folder, POD_IP: "127.0.0.1", PORT: "0" };
  const stop = await startOperator(test, { kubeconfig, env });
  await run("create configmap blog-pages --from-literal=index.html=Hello");
  await run("wait --for=condition=Ready site/blog --timeout=60s");
  expect(await run("get sites")).toMatch(/blog +True +http:\/\/blog.example.com/);
  await eventually(async () =>
    expect(await run("describe site blog")).toMatch(/HasIndex.*Routed/s),
  );
  await run("delete deployments --all");
  await eventually(async () => expect(await run("get deployments")).toMatch(/site-blog-\w+ +2\/2/));
  await run("delete site blog");
  expect(await run("get deployments,services,ingresses,secrets -o name")).toBe("");
  const { code, stderr } = await stop();
  expect([code, stderr]).toEqual([0, ""]);
});
