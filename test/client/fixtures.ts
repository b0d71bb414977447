import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { load } from "js-yaml";
import { afterAll } from "vitest";
import { KubeClient } from "../../src/client/kube-client.js";
import { loadConfig } from "../../src/client/config/kubeconfig.js";
import type { ClientOptions } from "../../src/client/rest/request-options.js";
import { startLink } from "../support/link.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

const cleanUps: (() => unknown)[] = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

export function atEnd(cleanUp: () => unknown) {
  cleanUps.push(cleanUp);
}

/** Writes files into a new folder, and returns a function from their names to their paths. */
export function folderOf(files: Record<string, string | Buffer | object>) {
  const folder = mkdtempSync(join(tmpdir(), "keelson-client-"));
  atEnd(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), raw ? content : JSON.stringify(content));
  }
  return (name = "") => join(folder, name);
}

export function kubeconfigOf(cluster: object = {}, user: object = {}, context: object = {}) {
  return {
    "current-context": "main",
    clusters: [{ name: "c", cluster: { server: "https://127.0.0.1:1", ...cluster } }],
    users: [{ name: "u", user }],
    contexts: [{ name: "main", context: { cluster: "c", user: "u", ...context } }],
  };
}

/** The cluster and user entries of a sandbox's or a link's kubeconfig. */
export function entriesOf({ kubeconfig }: { kubeconfig: string }) {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, "utf8"));
  return { cluster: clusters[0].cluster, user: users[0].user };
}

export async function clientFor(kubeconfig: string | object, options?: ClientOptions) {
  const given =
    typeof kubeconfig === "string"
      ? kubeconfig
      : { exportConfig: () => JSON.stringify(kubeconfig) };
  const client = new KubeClient(await loadConfig({ kubeconfig: given }), options);
  atEnd(() => client.close());
  return client;
}

/** A client behind a link, with discovery done; a direct one; and a fresh namespace. */
export async function linked(options?: ClientOptions, sandbox = sharedSandbox()) {
  const [link, namespace] = await Promise.all([startLink(sandbox), freshNamespace(sandbox)]);
  atEnd(() => link.close());
  const client = await clientFor(link.kubeconfig, options);
  await client.discovery.all();
  link.requests.length = 0;
  return { link, client, namespace, direct: await clientFor(sandbox.kubeconfig) };
}

export function configMap(namespace: string, name = "m", data: object = { k: "v" }) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace, name }, data };
}

export function caseObject(path: string, namespace?: string, group?: string) {
  const text = readFileSync(new URL(`../cases/${path}`, import.meta.url), "utf8");
  const object = load(group ? text.replace(/r\d+\.example\.com/g, group) : text) as {
    apiVersion: string;
    kind: string;
    metadata: { name: string };
  };
  return { ...object, metadata: { ...object.metadata, namespace } };
}

export function failureOf(work: Promise<unknown>) {
  return work.then(
    () => Promise.reject(new Error("expected a failure")),
    (error) => error,
  );
}

/** Gathers a watch's events as they come. */
export function gather<T>(watch: AsyncIterable<T>) {
  const events: T[] = [];
  const ended = (async () => {
    for await (const event of watch) events.push(event);
  })();
  ended.catch(() => {});
  return { events, ended };
}
