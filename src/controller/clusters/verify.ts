// Tries a new credential before it is stored.
import { sleep, within } from "../../async/timers.js";
import type { ConnectionConfig } from "../../client/config/connection-config.js";
import { Cluster } from "../../cluster/cluster.js";
import { textAt } from "../../health/conditions.js";
import type { PolicyRule } from "../../kubernetes/index.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { timeToReach } from "./identity.js";

/** The server authenticates and authorizes from caches, which follow a write a moment later. */
const attempts = 25;
const pause = 200;

interface Expected {
  user: string;
  /** Where the rules should hold. Absent for the whole cluster. */
  namespace: string | undefined;
  rules: readonly PolicyRule[];
}

/** The server must take the token for the account, and grant it one of its rights. */
export async function verifyCredential(
  config: ConnectionConfig,
  { conventions }: Cluster,
  expected: Expected,
  outer: AbortSignal,
): Promise<void> {
  const cluster = Cluster.open(config, conventions);
  await within(timeToReach, outer, async (signal) => {
    for (let attempt = 1; ; attempt++) {
      try {
        return await check(cluster, expected, signal);
      } catch (error) {
        if (attempt === attempts || !hasCode(error, "Unauthorized", "Forbidden")) throw error;
      }
      await sleep(pause, signal);
    }
  }).finally(() => cluster.close());
}

async function check({ client }: Cluster, expected: Expected, signal: AbortSignal): Promise<void> {
  const { user, namespace, rules } = expected;
  const whoAmI = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  const seen = textAt(await client.create(whoAmI, { signal }), "status", "userInfo", "username");
  if (seen !== user)
    throw new KeelsonError("InvalidConfig", `the server takes it for ${seen}, not for ${user}`);

  const rule = rules.find(({ resources }) => resources?.length);
  if (!rule) return;
  const [resource, subresource] = rule.resources?.[0]?.split("/") ?? [];
  const [[verb], [group] = [], [name] = []] = [rule.verbs, rule.apiGroups, rule.resourceNames];
  const review = {
    apiVersion: "authorization.k8s.io/v1",
    kind: "SelfSubjectAccessReview",
    spec: { resourceAttributes: { namespace, verb, group, resource, subresource, name } },
  };
  if (fieldAt(await client.create(review, { signal }), "status", "allowed") !== true)
    throw new KeelsonError("Forbidden", `the server does not grant ${user} the rights of its role`);
}
