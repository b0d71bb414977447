import type { KubeClient } from "../client/kube-client.js";
import type { HealthCheck } from "../health/checks.js";

/**
 * A check for a misspelt kind judges nothing, so a wait would pass by the built-in rules. It is no
 * error, since the CRD may be about to be applied. This shares the first call's read of discovery,
 * and leaves it to that call to report a server that does not answer.
 */
export function warnOfUnservedChecks(
  client: KubeClient,
  checks: readonly HealthCheck[],
  warn: (message: string) => void,
): void {
  for (const [index, { apiVersion, kind }] of checks.entries()) {
    const message = `health check ${index + 1} (${kind}): the cluster does not serve this kind in ${apiVersion}; check the spelling, unless its CRD is yet to be applied`;
    client.discovery.findAnyVersion({ apiVersion, kind }, { cached: true }).then(
      (served) => served ?? warn(message),
      () => undefined,
    );
  }
}
