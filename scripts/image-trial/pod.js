// Installs what the image prints into a sandbox, and stands in for the kubelet of its Pod.
import assert from "node:assert/strict";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { kubeconfigOf } from "../../bench/controller-bed.js";
import { runContainer, startContainer } from "./container.js";

/** As OpenShift picks them: a UID that has no account, in root's group. */
export const podUser = { uid: 1000650000, gid: 0 };
const accountPath = "/var/run/secrets/kubernetes.io/serviceaccount";

export async function startPod(image, hub, folder) {
  const print = ["install", "--print", "--image", "example.invalid/keelson"];
  const objects = loadAll(await runContainer(image, [...image.entrypoint, ...print]));
  await hub.admin.manager.apply(objects.filter(({ kind }) => kind !== "Deployment"));
  const { metadata, spec } = objects.find(({ kind }) => kind === "Deployment");
  const pod = spec.template.spec;
  const [{ command, env, args, volumeMounts, securityContext }] = pod.containers;
  assert.deepEqual({ command, env }, { command: undefined, env: undefined });
  assert.deepEqual(securityContext, {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    readOnlyRootFilesystem: true,
  });

  const volumes = volumeMounts.map(({ name, mountPath }) => {
    const { sizeLimit } = pod.volumes.find((it) => it.name === name).emptyDir;
    return { path: mountPath, size: sizeLimit.replace(/i$/, "") };
  });
  const account = join(folder, "account");
  await writeAccount(account, hub, metadata.namespace, pod.serviceAccountName);
  const { hostname, port } = new URL(hub.sandbox.server);
  const service = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const user = `${podUser.uid}:${podUser.gid}`;
  const container = startContainer(
    { ...image, user, env: { ...image.env, HOME: "/", ...service } },
    [...image.entrypoint, ...args.with(args.indexOf("--metrics-address") + 1, "127.0.0.1:0")],
    { confined: true, mounts: [...volumes, { path: accountPath, from: account }] },
  );
  const seen = (path) => `/proc/${container.pid()}/root${path}`;
  return {
    ...container,
    spec: pod.containers[0],
    /** The first line of the log with this message. */
    logged: (message) =>
      container.output.stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .find(({ msg }) => message.test(msg)),
    read: (path) => readFile(seen(path), "utf8"),
    list: (path) => readdir(seen(path)),
    processes: () => processesIn(seen("/proc")),
  };
}

async function writeAccount(folder, hub, namespace, name) {
  const { clusters, users } = JSON.parse(await kubeconfigOf(hub, namespace, name));
  const authority = atob(clusters[0].cluster["certificate-authority-data"]);
  const files = { token: users[0].user.token, "ca.crt": authority, namespace };
  await mkdir(folder);
  for (const [file, text] of Object.entries(files)) await writeFile(join(folder, file), text);
}

/** The fields of each process's status, zombies too. */
async function processesIn(proc) {
  const pids = (await readdir(proc)).filter((name) => /^\d+$/.test(name));
  // A process may end in between.
  const read = (pid) => readFile(join(proc, pid, "status"), "utf8").catch(() => "");
  const texts = (await Promise.all(pids.map(read))).filter(Boolean);
  return texts.map((text) => Object.fromEntries(text.split("\n").map((it) => it.split(/:\s+/))));
}
