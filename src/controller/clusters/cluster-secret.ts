// Builds a cluster's Secret on the hub, and reads what `cluster add` has recorded on it.
import { z } from "zod";
import { kubeconfigKeys } from "../../cluster/cluster-pool.js";
import { dnsLabelPattern } from "../../objects/identity.js";
import { clusterLabel, lastAppliedAnnotation } from "../../objects/kinds.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import type { ObjectOf } from "../../objects/scheme.js";
import { variablePrefix } from "../fleet/selection.js";
import { rightsSchema } from "./rights.js";

export type Secret = ObjectOf<"Secret">;

/** A null removes the key. */
export type Edits = Record<string, string | null>;

const recordAnnotation = "keelson.dev/account";
const dnsLabel = z.string().regex(dnsLabelPattern);

/** It holds no credential, so that `list` needs only metadata. */
const recordSchema = z.object({
  account: z.object({ namespace: dnsLabel, name: dnsLabel }),
  rights: rightsSchema,
  server: z.string(),
  /** The UID of the cluster's `kube-system`, if the user could read it. */
  clusterUid: z.string().optional(),
  /** The parts of the kubeconfig that came from flags, and not from the context. */
  overridden: z.array(z.enum(["server", "authority", "serverName", "proxy"])),
  /** Only the hub reaches the server. */
  skipServerCheck: z.boolean().optional(),
});

export type ClusterRecord = z.output<typeof recordSchema>;

/** An annotation's JSON. One that is malformed counts as absent. */
export function annotated<T>(
  object: ObjectHead | undefined,
  key: string,
  schema: z.ZodType<T>,
): T | undefined {
  try {
    return schema.parse(JSON.parse(object?.metadata.annotations?.[key] ?? ""));
  } catch {
    return undefined;
  }
}

export function clusterRecordOf(secret: ObjectHead | undefined): ClusterRecord | undefined {
  return annotated(secret, recordAnnotation, recordSchema);
}

export function labelsOf({ metadata }: ObjectHead): Record<string, string> {
  return edited(metadata.labels, { [clusterLabel]: null });
}

/** Keeps every label and variable that the edits do not name. */
export function withEdits(secret: Secret, labels: Edits = {}, variables: Edits = {}): Secret {
  const { metadata } = secret;
  const annotations = Object.entries(variables).map(([key, it]) => [variablePrefix + key, it]);
  return {
    ...secret,
    metadata: {
      ...metadata,
      labels: { [clusterLabel]: "", ...edited(metadata.labels, labels) },
      annotations: edited(metadata.annotations, Object.fromEntries(annotations) as Edits),
    },
  };
}

/** A former credential goes: a client certificate would be used in place of the token. */
export function withCredential(secret: Secret, kubeconfig: string, record: ClusterRecord): Secret {
  const former = [...kubeconfigKeys, "tls.crt", "tls.key"].map((key) => [key, null]);
  const annotations = edited(secret.metadata.annotations, {
    [recordAnnotation]: JSON.stringify(record),
    [lastAppliedAnnotation]: null,
  });
  const data = edited(secret.data, {
    ...(Object.fromEntries(former) as Edits),
    kubeconfig: Buffer.from(kubeconfig).toString("base64"),
  });
  return { ...secret, metadata: { ...secret.metadata, annotations }, data };
}

function edited(map: Record<string, string> | undefined, edits: Edits): Record<string, string> {
  const entries = Object.entries({ ...map, ...edits });
  return Object.fromEntries(entries.filter((it): it is [string, string] => it[1] !== null));
}
