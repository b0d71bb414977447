// Reads a managed cluster's kubeconfig from a Secret on the hub.
import { hash } from "node:crypto";
import type { ConnectionConfig } from "../client/config/connection-config.js";
import { loadInlineConfig } from "../client/config/inline-kubeconfig.js";
import { KeelsonError } from "../objects/errors.js";
import { refOf, subjectOf } from "../objects/identity.js";
import type { ObjectOf } from "../objects/scheme.js";
import { decodeText } from "../objects/text.js";

/** Where Open Cluster Management, Kyma, Cluster API and Flux keep the file. The first found wins. */
const kubeconfigKeys = ["kubeconfig", "config", "value", "value.yaml"];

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
    throw new KeelsonError(
      "InvalidConfig",
      `${subjectOf(object)} holds no kubeconfig; put it under one of the keys ${kubeconfigKeys.join(", ")}`,
      { object },
    );
  }
  const [text = "", certificate, key] = [found, "tls.crt", "tls.key"].map(textAt);
  return {
    config: loadInlineConfig(text, { certificate, key, allowExec, source: sourceOf(found) }),
    digest: hash("sha256", JSON.stringify([text, certificate, key])),
  };
}
