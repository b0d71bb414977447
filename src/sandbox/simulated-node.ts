// Simulates a scheduler, a kubelet and a volume provisioner for the sandbox.
import { sleep } from "../async/timers.js";
import { loadInlineConfig } from "../client/config/inline-kubeconfig.js";
import { KubeClient } from "../client/kube-client.js";
import type { BuiltInKinds } from "../objects/built-in-kinds.js";
import { hasCode, KeelsonError } from "../objects/errors.js";
import type { ObjectHead } from "../objects/kube-object.js";
import type { ObjectOf } from "../objects/scheme.js";
import { bareRequest, type Access } from "./bare-request.js";
import { kubeconfigText } from "./credentials.js";
import { nextPodStep, nodeName } from "./pod-step.js";

const provisionerLabel = "sandbox.keelson.dev/provisioned";
const retryDelay = 500;
const capacity = { cpu: "1000", memory: "1000Gi", pods: "10000" };

export class SimulatedNode {
  readonly #stopping = new AbortController();
  readonly #signal = this.#stopping.signal;
  readonly #client: KubeClient;
  #loops: Promise<void>[] = [];

  constructor(private readonly access: Access) {
    const config = loadInlineConfig(kubeconfigText(access));
    this.#client = new KubeClient(config, { fieldManager: "sandbox-node" });
  }

  async start(signal?: AbortSignal): Promise<void> {
    await this.#client.create(nodeObject(new Date().toISOString()), { signal });
    this.#loops = [
      this.#reconcile("Pod", (pod) => this.#advance(pod)),
      this.#reconcile("PersistentVolumeClaim", async (claim) => {
        const volume = volumeFor(claim);
        if (volume) await this.#client.create(volume, { signal: this.#signal });
      }),
      this.#reconcile("PersistentVolume", async (volume) => {
        const { name, uid } = volume.metadata;
        if (isReleased(volume))
          await this.#client.delete(volume, { name, uid, signal: this.#signal });
      }),
    ];
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#loops);
    await this.#client.close();
  }

  async #advance(pod: ObjectOf<"Pod">): Promise<void> {
    const signal = this.#signal;
    const { name, namespace, uid } = pod.metadata;
    const step = nextPodStep(pod, new Date().toISOString());
    if (step?.do === "bind") {
      const binding = { apiVersion: "v1", kind: "Binding", metadata: { name, namespace, uid } };
      await this.#client.create({ ...binding, target: { name: nodeName } }, { signal });
    } else if (step?.do === "report") {
      await this.#client.replace(
        { ...pod, status: step.status },
        { subresource: "status", signal },
      );
    } else if (step?.do === "remove") {
      // The client never cuts a grace period short; that is for a kubelet to do.
      const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      const status = await bareRequest(this.access, "DELETE", path, options);
      if (status !== 200 && status !== 404 && status !== 409) {
        throw new KeelsonError("Unavailable", `could not remove Pod/${namespace}/${name}`);
      }
    }
  }

  /** Reconciles each object of a kind, and retries until that succeeds or the object changes. */
  async #reconcile<K extends keyof BuiltInKinds>(
    kind: K,
    act: (object: ObjectOf<K>) => Promise<void>,
  ): Promise<void> {
    const signal = this.#signal;
    const pause = (): Promise<void> => sleep(retryDelay, signal).catch(() => {});
    const pending = new Map<string | undefined, ObjectHead>();
    const settle = async (object: ObjectOf<K>): Promise<void> => {
      const { uid } = (object as ObjectHead).metadata;
      pending.set(uid, object);
      while (pending.get(uid) === object && !signal.aborted) {
        try {
          await act(object);
          break;
        } catch (error) {
          // The object changed, so a watch event will follow.
          if (hasCode(error, "Conflict", "NotFound")) break;
          await pause();
        }
      }
      if (pending.get(uid) === object) pending.delete(uid);
    };

    while (!signal.aborted) {
      try {
        for await (const event of this.#client.watch(kind, { signal })) {
          if (event.type === "Listed") event.objects.forEach((object) => void settle(object));
          else if (event.type === "Deleted") pending.delete(event.object.metadata.uid);
          else void settle(event.object);
        }
      } catch {
        // A server that is starting again can refuse in ways that look permanent.
        await pause();
      }
    }
  }
}

function nodeObject(now: string): ObjectOf<"Node"> {
  const labels = {
    "kubernetes.io/hostname": nodeName,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": process.arch === "x64" ? "amd64" : process.arch,
  };
  const ready = { type: "Ready", status: "True", reason: "Simulated", lastTransitionTime: now };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name: nodeName, labels },
    // With no address, the API server has no kubelet to dial for logs or exec.
    status: { capacity, allocatable: capacity, conditions: [ready] },
  };
}

/** A volume without storage, for a claim that names no class, volume or selector. */
function volumeFor({
  metadata: { name, namespace, uid, deletionTimestamp },
  spec = {},
}: ObjectOf<"PersistentVolumeClaim">): ObjectOf<"PersistentVolume"> | undefined {
  const particular = spec.storageClassName !== undefined || spec.volumeName || spec.selector;
  if (particular || deletionTimestamp) return undefined;
  return {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: `pvc-${uid}`, labels: { [provisionerLabel]: "true" } },
    spec: {
      accessModes: spec.accessModes,
      volumeMode: spec.volumeMode,
      capacity: spec.resources?.requests,
      claimRef: { name, namespace, uid },
      hostPath: { path: "/dev/null" },
    },
  };
}

function isReleased({ metadata, status }: ObjectOf<"PersistentVolume">): boolean {
  const provisioned = metadata.labels?.[provisionerLabel] !== undefined;
  return provisioned && status?.phase === "Released" && !metadata.deletionTimestamp;
}
