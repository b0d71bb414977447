import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, inject, vi } from "vitest";
import { clientCertificate } from "../../src/sandbox/certificate.js";
import { startSandbox, type Sandbox, type SandboxOptions } from "../../src/sandbox/index.js";

type Address = { kubeconfig: string; server: string };

/** The sandbox, with controllers and a node, that all `*.cluster.test.ts` files share. */
export function sharedSandbox(): Address {
  return inject("sandbox");
}

/** A sandbox for the enclosing file or `describe`, for tests that would disturb others. */
export function ownSandbox(options?: SandboxOptions): () => Sandbox {
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = await startSandbox(options);
  });
  afterAll(() => sandbox?.stop());
  return () => sandbox;
}

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

/** Creates a namespace. Where controllers run, it has its default account and so admits Pods. */
export async function freshNamespace(sandbox: Address = sharedSandbox()): Promise<string> {
  const name = uniqueName("test");
  await call(sandbox, "namespaces", [201], { metadata: { name } });
  const probe = await call(sandbox, "namespaces/default/serviceaccounts/default", [200, 404]);
  if (probe.kind === "ServiceAccount") {
    const account = () => call(sandbox, `namespaces/${name}/serviceaccounts/default`, [200]);
    await vi.waitFor(account, { timeout: 60_000, interval: 20 });
  }
  return name;
}

/** The path of a kubeconfig that acts as a service account, which is created if it is missing. */
export async function serviceAccountKubeconfig(sandbox: Address, namespace: string, name: string) {
  const accounts = `namespaces/${namespace}/serviceaccounts`;
  await call(sandbox, accounts, [201, 409], { metadata: { name } });
  const { status } = await call(sandbox, `${accounts}/${name}/token`, [201], { spec: {} });
  return kubeconfigFor(sandbox, { token: status.token });
}

/** The path of a kubeconfig with an inline client certificate that the sandbox accepts. */
export async function certificateKubeconfig(sandbox: Address, user: string, groups: string[] = []) {
  const authorityKey = await readFile(join(dirname(sandbox.kubeconfig), "ca.key"), "utf8");
  const { certificate, key } = clientCertificate(authorityKey, user, groups);
  return kubeconfigFor(sandbox, {
    "client-certificate-data": btoa(certificate),
    "client-key-data": btoa(key),
  });
}

async function kubeconfigFor(sandbox: Address, user: object): Promise<string> {
  const config = JSON.parse(await readFile(sandbox.kubeconfig, "utf8"));
  config.users[0].user = user;
  const path = join(dirname(sandbox.kubeconfig), uniqueName("kubeconfig"));
  await writeFile(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}

/** A handshake costs more than a request. It closes an idle connection long before the server would. */
const agent = new Agent({ keepAlive: true, timeout: 5000 });

/** A GET, or a POST of `body`, that does not rely on the client under test. */
async function call(sandbox: Address, path: string, expected: number[], body?: object) {
  const { clusters, users } = JSON.parse(await readFile(sandbox.kubeconfig, "utf8"));
  const options = {
    method: body ? "POST" : "GET",
    ca: atob(clusters[0].cluster["certificate-authority-data"]),
    headers: { authorization: `Bearer ${users[0].user.token}`, "content-type": "application/json" },
    agent,
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(`${sandbox.server}/api/v1/${path}`, options, resolve)
      .on("error", reject)
      .end(JSON.stringify(body));
  });
  const answer = await text(response);
  if (!expected.includes(response.statusCode!)) throw new Error(`${path}: ${answer}`);
  return JSON.parse(answer);
}
