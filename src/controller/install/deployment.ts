import type { Container, PodSpec } from "kubernetes-types/core/v1.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { leaseNameOf, type Shard } from "../shards.js";

interface Workload {
  namespace: string;
  serviceAccountName: string;
  image: string;
  replicas: number;
}

const port = 8080;
/** The image's user. As a number, since the kubelet cannot tell that a name is not root. */
const user = 1000;

/** One shard's leader and standbys. It is named after their Lease. */
export function deploymentOf(shard: Shard, workload: Workload): KubeObject {
  const { namespace, serviceAccountName, image, replicas } = workload;
  const name = leaseNameOf(shard);
  const labels = { "app.kubernetes.io/name": "keelson", "app.kubernetes.io/instance": name };
  const spec: PodSpec = {
    serviceAccountName,
    nodeSelector: { "kubernetes.io/os": "linux" },
    securityContext: {
      runAsNonRoot: true,
      runAsUser: user,
      runAsGroup: user,
      seccompProfile: { type: "RuntimeDefault" },
    },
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
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace, name, labels },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

function containerOf({ index, count }: Shard, image: string): Container {
  const shardFlags = count > 1 ? ["--shard", `${index}/${count}`] : [];
  return {
    name: "controller",
    image,
    args: ["controller", "--leader-elect", ...shardFlags, "--metrics-address", `:${port}`],
    ports: [{ name: "metrics", containerPort: port }],
    // Parsing a large source can hold the event loop for longer than the default second.
    livenessProbe: { httpGet: { path: "/healthz", port }, timeoutSeconds: 5, failureThreshold: 6 },
    readinessProbe: { httpGet: { path: "/readyz", port }, timeoutSeconds: 5, periodSeconds: 5 },
    resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: { memory: "1Gi" } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
  };
}
