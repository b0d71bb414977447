// Connects to managed clusters through the hub's kubeconfig Secrets, and pools the connections.
import { hash } from "node:crypto";
import type { ConnectionConfig } from "../client/config/connection-config.js";
import { loadInlineConfig } from "../client/config/inline-kubeconfig.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { refOf, subjectOf, type NamespacedName } from "../objects/identity.js";
import type { ObjectOf } from "../objects/scheme.js";
import { decodeText } from "../objects/text.js";
import { Cluster } from "./cluster.js";

interface PoolOptions {
  allowExec?: readonly string[];
  /** How long a connection that nobody holds stays open, in milliseconds. By default 5 minutes. */
  idleTime?: number;
}

interface Connection {
  key: string;
  cluster: Cluster;
  holders: number;
  /** The Secrets that lead here. */
  secrets: Set<string>;
  idle?: NodeJS.Timeout;
}

/** A connection outlives its Secret's rotation for as long as someone holds it. */
export class ClusterPool {
  readonly #hub: Cluster;
  readonly #options: PoolOptions;
  readonly #byKey = new Map<string, Connection>();
  readonly #bySecret = new Map<string, Connection>();
  #closed = false;

  constructor(hub: Cluster, options: PoolOptions = {}) {
    this.#hub = hub;
    this.#options = options;
  }

  get size(): number {
    return this.#byKey.size;
  }

  /**
   * The cluster that the Secret leads to now. Closing it ends only the holder's requests, and
   * releases the connection. A missing Secret is a retryable `NotFound`.
   */
  async acquire(
    { namespace, name }: NamespacedName,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<Cluster> {
    throwIfAborted(signal);
    const object = { apiVersion: "v1", kind: "Secret", namespace, name } as const;
    const subject = subjectOf(object);

    const secret = await this.#hub.client.find(object, { ...object, signal });
    if (this.#closed) throw new KeelsonError("Aborted", "the hub is closed");
    const previous = this.#forget(subject);
    try {
      if (secret) return this.#lease(this.#connect(subject, secret));
      const message = `${subject} does not exist yet; create it, with the cluster's kubeconfig under the key kubeconfig`;
      throw new KeelsonError("NotFound", message, { object, retryable: true });
    } finally {
      if (previous) this.#retire(previous);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#byKey.values()].map((connection) => this.#drop(connection)));
  }

  #connect(subject: string, secret: ObjectOf<"Secret">): Connection {
    const { config, digest: key } = readKubeconfigSecret(secret, this.#options.allowExec);
    const connection: Connection = this.#byKey.get(key) ?? {
      key,
      cluster: Cluster.open(config, this.#hub.conventions),
      holders: 0,
      secrets: new Set(),
    };
    connection.secrets.add(subject);
    this.#byKey.set(key, connection);
    this.#bySecret.set(subject, connection);
    return connection;
  }

  #forget(subject: string): Connection | undefined {
    const connection = this.#bySecret.get(subject);
    connection?.secrets.delete(subject);
    this.#bySecret.delete(subject);
    return connection;
  }

  #lease(connection: Connection): Cluster {
    clearTimeout(connection.idle);
    connection.holders++;
    const cluster = connection.cluster.derive();
    cluster.onClose(() => {
      connection.holders--;
      this.#retire(connection);
    });
    return cluster;
  }

  /** Closes a connection that nobody holds: at once if no Secret leads to it, else when idle. */
  #retire(connection: Connection): void {
    if (connection.holders > 0) return;
    const drop = (): void => void this.#drop(connection);
    clearTimeout(connection.idle);
    if (connection.secrets.size === 0) drop();
    else connection.idle = setTimeout(drop, this.#options.idleTime ?? 300_000).unref();
  }

  #drop(connection: Connection): Promise<void> {
    clearTimeout(connection.idle);
    for (const subject of connection.secrets) this.#forget(subject);
    this.#byKey.delete(connection.key);
    return connection.cluster.close();
  }
}

/** Where Open Cluster Management, Kyma, Cluster API and Flux keep the file. The first found wins. */
export const kubeconfigKeys = ["kubeconfig", "config", "value", "value.yaml"];

/** The digest changes exactly when the kubeconfig or its credential does. */
export function readKubeconfigSecret(
  secret: ObjectOf<"Secret">,
  allowExec: readonly string[] | undefined,
): { config: ConnectionConfig; digest: string } {
  const object = refOf(secret);
  const sourceOf = (key: string): string => `key ${key} of ${subjectOf(object)}`;
  const textAt = (key: string): string | undefined => {
    const value = secret.data?.[key];
    return value ? decodeText(Buffer.from(value, "base64"), sourceOf(key)) : undefined;
  };

  const found = kubeconfigKeys.find((key) => secret.data?.[key]);
  if (!found) {
    const message = `${subjectOf(object)} holds no kubeconfig; put it under one of the keys ${kubeconfigKeys.join(", ")}`;
    throw new KeelsonError("InvalidConfig", message, { object });
  }
  const [text = "", certificate, key] = [found, "tls.crt", "tls.key"].map(textAt);
  return {
    config: loadInlineConfig(text, { certificate, key, allowExec, source: sourceOf(found) }),
    digest: hash("sha256", JSON.stringify([text, certificate, key])),
  };
}
