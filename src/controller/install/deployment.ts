// Builds the controller's Deployment for one shard, from scratch or from an installed one.
import type { Container, Deployment, PodSpec } from "../../kubernetes/index.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { MiB } from "../../objects/size.js";
import { fetchBudget } from "../../sources/git/limits.js";
import { renderBudget } from "../../sources/renderer/limits.js";
import { leaseNameOf, type Shard } from "../shards.js";
import type { ControllerPod } from "./settings.js";

interface Workload {
  namespace: string;
  serviceAccountName: string;
  image: string;
  replicas: number;
}

const instanceLabel = "app.kubernetes.io/instance";
const containerName = "controller";
const port = 8080;
/** The user and group that release 0.1.0 set on the Pod, which no installer chose. */
const formerId = 1000;
/** The controller's own memory. Releases that rendered nothing had this as their limit. */
const ownGiB = 1;
/** Room for the largest input of each renderer, and the largest fetch, that can run at once. */
const temporaryFiles = 512 * MiB;
/** The files count, since they are in memory. */
const memoryLimit = `${ownGiB * 1024 + (renderBudget + fetchBudget + temporaryFiles) / MiB}Mi`;
const temporaryMount = { name: "keelson-tmp", mountPath: "/tmp" };
/** In memory, since the objects that are patched include Secrets. */
const temporaryVolume = {
  name: temporaryMount.name,
  emptyDir: { medium: "Memory", sizeLimit: `${temporaryFiles / MiB}Mi` },
};

export function deploymentOf(shard: Shard, workload: Workload): KubeObject {
  const { namespace, serviceAccountName, image, replicas } = workload;
  const name = leaseNameOf(shard);
  const labels = { "app.kubernetes.io/name": "keelson", [instanceLabel]: name };
  const spec: PodSpec = {
    serviceAccountName,
    nodeSelector: { "kubernetes.io/os": "linux" },
    // The image names its user. OpenShift assigns another, and refuses a Pod that asks for one.
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    // A standby on the leader's node would be lost with it.
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: "kubernetes.io/hostname",
        whenUnsatisfiable: "ScheduleAnyway",
        labelSelector: { matchLabels: labels },
      },
    ],
    containers: [containerOf(shard, image)],
    volumes: [temporaryVolume],
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace, name, labels },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

/** The shard whose Deployment or Lease has this name. */
export function shardNamed(name: string): Shard | undefined {
  const match = /^keelson(?:-(\d+)-of-(\d+))?$/.exec(name);
  return match ? { index: Number(match[1] ?? 1), count: Number(match[2] ?? 1) } : undefined;
}

/** Undefined unless the object is a shard's Deployment. */
export function controllerPodOf(object: KubeObject): ControllerPod | undefined {
  if (object.kind !== "Deployment" || !shardNamed(object.metadata.name)) return undefined;
  const pod = (object as Deployment).spec?.template.spec;
  const container = pod?.containers.find((it) => it.name === containerName) ?? pod?.containers[0];
  return pod && container && { pod, container };
}

/** Keeps every setting but the name, the image, the given replicas and former defaults. */
export function copyForShard(
  installed: KubeObject & Deployment,
  shard: Shard,
  { image, replicas }: { image: string; replicas?: number },
): KubeObject {
  const [before, name] = [installed.metadata.name, leaseNameOf(shard)];
  const renamed = (value: unknown): unknown => (value === before ? name : value);
  // Selectors that a user added, as for anti-affinity, hold the instance label too.
  const copy = JSON.parse(JSON.stringify(installed), function (this: Fields, key, value: unknown) {
    if (key === "values" && this.key === instanceLabel && Array.isArray(value))
      return value.map(renamed);
    return key === instanceLabel ? renamed(value) : value;
  }) as KubeObject & Deployment;
  copy.metadata.name = name;
  if (copy.spec && replicas !== undefined) copy.spec.replicas = replicas;
  const security = copy.spec?.template.spec?.securityContext;
  if (security?.runAsUser === formerId && security.runAsGroup === formerId) {
    delete security.runAsUser;
    delete security.runAsGroup;
  }
  const controller = controllerPodOf(copy);
  if (!controller) return copy;
  const { pod, container } = controller;
  container.image = image;
  if (name !== before) container.args = withShard(container.args ?? [], shard);
  makeRoomToRender(pod, container);
  return copy;
}

/** A Pod from before charts has no folder to write to, and no memory to spare for helm. */
function makeRoomToRender(pod: PodSpec, controller: Container): void {
  const hasFolder =
    controller.volumeMounts?.some(({ mountPath }) => /^\/tmp\/?$/.test(mountPath)) ||
    pod.volumes?.some(({ name }) => name === temporaryVolume.name);
  if (hasFolder) return;
  (pod.volumes ??= []).push(temporaryVolume);
  (controller.volumeMounts ??= []).push(temporaryMount);
  const limits = controller.resources?.limits;
  if (limits?.memory === `${ownGiB}Gi`) limits.memory = memoryLimit;
}

function withShard(args: readonly string[], shard: Shard): string[] {
  const rest = args.filter((arg, at) => !/^--shard(=|$)/.test(arg) && args[at - 1] !== "--shard");
  const at = rest.indexOf("--leader-elect") + 1 || rest.length;
  return [...rest.slice(0, at), ...shardFlags(shard), ...rest.slice(at)];
}

function shardFlags({ index, count }: Shard): string[] {
  return count > 1 ? ["--shard", `${index}/${count}`] : [];
}

function containerOf(shard: Shard, image: string): Container {
  return {
    name: containerName,
    image,
    args: ["controller", "--leader-elect", ...shardFlags(shard), "--metrics-address", `:${port}`],
    ports: [{ name: "metrics", containerPort: port }],
    // Parsing a large source can hold the event loop for longer than the default second.
    livenessProbe: { httpGet: { path: "/healthz", port }, timeoutSeconds: 5, failureThreshold: 6 },
    readinessProbe: { httpGet: { path: "/readyz", port }, timeoutSeconds: 5, periodSeconds: 5 },
    resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: { memory: memoryLimit } },
    volumeMounts: [temporaryMount],
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
  };
}
