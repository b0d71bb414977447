import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startSandbox } from "../src/sandbox/index.ts";
import { Workspace } from "../src/sandbox/workspace.ts";
import { measure } from "./measure.js";

// One line for each request of the tool, written before the request is answered.
const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["ResponseStarted", "ResponseComplete", "Panic"],
  rules: [{ level: "Metadata", users: ["sandbox-admin"] }],
};

/** Calls `use` with a fresh sandbox that is `rtt` milliseconds away, and a way to time against it. */
export async function withTestbed({ rtt = 0, controllerManager = false }, use) {
  const home = await Workspace.create(join(tmpdir(), "keelson-bench-"));
  const [policy, log, kubeconfig] = ["policy.json", "audit.log", "kubeconfig"].map((name) =>
    home.path(name),
  );
  let sandbox, proxy;
  try {
    await writeFile(policy, JSON.stringify(auditPolicy));
    const apiServerFlags = [`--audit-policy-file=${policy}`, `--audit-log-path=${log}`];
    sandbox = await startSandbox({ controllerManager, apiServerFlags });
    const server = new URL(sandbox.server);
    if (rtt > 0) {
      const script = fileURLToPath(new URL("delay-proxy.js", import.meta.url));
      proxy = spawn(process.execPath, [script, server.port, rtt], {
        stdio: ["pipe", "pipe", "inherit"],
      });
      server.port = String(await once(proxy.stdout, "data")).trim();
    }
    const config = await readFile(sandbox.kubeconfig, "utf8");
    await writeFile(kubeconfig, config.replace(sandbox.server, server.origin), { mode: 0o600 });

    // A home of its own: the tool starts with empty caches and keeps them from case to case.
    const env = { PATH: process.env.PATH, HOME: home.folder, KUBECONFIG: kubeconfig };
    const requestCount = async () => (await readFile(log, "utf8")).split("\n").length;
    const time = async (argv) => {
      const before = await requestCount();
      const result = await measure(argv, env);
      return { ...result, requests: (await requestCount()) - before };
    };
    return await use({ sandbox, kubeconfig, env, time, requestCount });
  } finally {
    proxy?.kill();
    await sandbox?.stop();
    await home.close();
  }
}
