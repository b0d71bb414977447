// Runs the controller's event listener, by which a managed cluster requests a reconcile. An event
// becomes an annotation on its Manifest, which the leader watches, so any replica may accept one.
import type { Logger } from "pino";
import { sleep, within } from "../async/timers.js";
import type { Cluster } from "../cluster/cluster.js";
import { hasCode, ignoring, invalidInput, KeelsonError, messageOf } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import type { ObjectHead } from "../objects/kube-object.js";
import { certificateVerifier } from "../runtime/certificate-verifier.js";
import { Controller } from "../runtime/controller.js";
import { listenForEvents } from "../runtime/event-listener.js";
import type { EventVerifier } from "../runtime/event-request.js";
import { keyOf, parseKey, type ObjectName } from "../runtime/key.js";
import { manifestKind } from "./manifest/manifest-schema.js";
import { reconcileAtAnnotation } from "./status/status.js";

export interface ListenerSettings {
  address: { host?: string; port: number };
  /** `cert`, `key` and `clientCa` are PEM text. */
  cert?: string;
  key?: string;
  clientCa?: string;
  trustProxy?: boolean;
  verify?: boolean;
}

const domainAnnotation = "keelson.dev/domain";
/** The least time between two writes to one Manifest, each of which costs a full check. */
const minInterval = 1000;
const shutdownGrace = 2000;

export async function startListener(
  hub: Cluster,
  settings: ListenerSettings,
  log: Logger,
): Promise<{ port: number; close(): Promise<void> }> {
  const problem = flagConflictOf(settings);
  if (problem) throw invalidInput(problem);
  const { address, cert, key } = settings;
  const verifier = verifierFor(hub, settings);
  const requests = reconcileRequests(hub, log);
  const listener = await listenForEvents({
    ...address,
    component: "keelson",
    tls: cert === undefined || key === undefined ? undefined : { cert, key },
    verifier,
    async onEvent({ owner }, signal) {
      const manifest = keyOf({ metadata: owner });
      if (!verifier && !(await findManifest(hub, owner, signal))) {
        throw new KeelsonError("NotFound", `there is no Manifest ${manifest}`);
      }
      log.debug({ manifest }, "accepted an event");
      requests.add(manifest);
    },
    onRefusal({ status, error, address }) {
      const level = status >= 500 ? "error" : status === 401 || status === 403 ? "warn" : "debug";
      log[level]({ status, address, reason: messageOf(error) }, "refused an event");
    },
  }).catch(async (error: unknown) => {
    await requests.close();
    const unbound = hasCode(error, "Unavailable");
    throw flagError(unbound ? "--listener-address" : "--listener-cert and --listener-key", error);
  });
  if (!verifier) log.warn("the listener accepts events from anyone who can reach it");
  return { port: listener.port, close: () => listener.close().then(requests.close) };
}

function flagConflictOf(settings: ListenerSettings): string | undefined {
  const { cert, key, clientCa, trustProxy, verify = true } = settings;
  if ((cert === undefined) !== (key === undefined)) {
    return "--listener-cert and --listener-key go together; give both or neither";
  }
  if (!verify) {
    if (clientCa === undefined && !trustProxy) return undefined;
    const unused = trustProxy ? "--listener-trust-proxy" : "--listener-client-ca";
    return `--listener-no-verify accepts every sender, so ${unused} would do nothing; drop one of them`;
  }
  if (clientCa === undefined) {
    return "--listener-address needs --listener-client-ca to verify senders, or --listener-no-verify to accept anyone";
  }
  if (cert === undefined && !trustProxy) {
    return "--listener-client-ca has no certificate to check; give --listener-cert and --listener-key, or --listener-trust-proxy behind a proxy that ends TLS";
  }
  return undefined;
}

function verifierFor(hub: Cluster, settings: ListenerSettings): EventVerifier | false {
  const { clientCa = "", trustProxy, verify = true } = settings;
  if (!verify) return false;
  try {
    return certificateVerifier({
      clientCa,
      trustProxy,
      domainOf: ({ owner }, signal) => domainOf(hub, owner, signal),
    });
  } catch (error) {
    throw flagError("--listener-client-ca", error);
  }
}

async function domainOf(
  hub: Cluster,
  owner: ObjectName,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!owner.namespace) return undefined;
  const name = fieldAt<string>(await findManifest(hub, owner, signal), "spec", "cluster", "secret");
  // Always read a Secret, so that neither timing nor an error reveals that the Manifest exists.
  const wanted = { namespace: owner.namespace, name: name ?? "keelson.none" };
  const secret = await hub.client.find("Secret", { ...wanted, metadataOnly: true, signal });
  return name && secret?.metadata.annotations?.[domainAnnotation]?.trim();
}

async function findManifest(
  hub: Cluster,
  owner: ObjectName,
  signal: AbortSignal,
): Promise<ObjectHead | undefined> {
  return owner.namespace ? hub.client.find(manifestKind, { ...owner, signal }) : undefined;
}

/** Annotates Manifests: at once for the first event, and once more for all that follow closely. */
function reconcileRequests(
  hub: Cluster,
  log: Logger,
): { add(key: string): void; close(this: void): Promise<void> } {
  /** The number of the latest event of each Manifest that no write has covered yet. */
  const unwritten = new Map<string, number>();
  let events = 0;
  const stop = new AbortController();

  const annotate = async (key: string, signal: AbortSignal): Promise<void> => {
    const covered = unwritten.get(key);
    const patch = {
      metadata: { annotations: { [reconcileAtAnnotation]: new Date().toISOString() } },
    };
    await hub.client
      .patch(manifestKind, { ...parseKey(key), patch, metadataOnly: true, signal })
      .catch(ignoring("NotFound"));
    if (unwritten.get(key) === covered) unwritten.delete(key);
  };
  const onError = (error: unknown, manifest: string): void =>
    log.error({ manifest, reason: messageOf(error) }, "could not ask for a reconcile");
  const writer = new Controller({
    async reconcile(key, { signal, yieldWorker }) {
      try {
        await annotate(key, signal);
      } finally {
        yieldWorker();
        await sleep(minInterval, signal);
      }
    },
    onError,
    shutdownGrace: 0,
  });
  const flush = (key: string): Promise<void> =>
    within(shutdownGrace, undefined, (signal) => annotate(key, signal)).catch((error) =>
      onError(error, key),
    );
  const stopped = writer.run(stop.signal).then(() => Promise.all([...unwritten.keys()].map(flush)));
  return {
    add(key) {
      unwritten.set(key, ++events);
      writer.enqueue(key);
    },
    async close() {
      stop.abort();
      await stopped;
    },
  };
}

function flagError(flags: string, cause: unknown): KeelsonError {
  return new KeelsonError("InvalidInput", `${flags}: ${messageOf(cause)}`, { cause });
}
