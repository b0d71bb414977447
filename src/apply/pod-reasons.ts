import type { LabelSelector } from "kubernetes-types/meta/v1.js";
import { podTrouble } from "../health/pod-trouble.js";
import type { HealthEntry } from "../objects/change-set.js";
import { fieldAt } from "../objects/field-path.js";
import { idOf } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { isWorkload } from "./kinds.js";
import { selectorOf } from "./observe.js";
import type { Run } from "./run.js";

const mostExplained = 20;

/** Adds to each unhealthy workload's message what is wrong with its Pods, where that can be read. */
export async function withPodTrouble(
  run: Run,
  entries: HealthEntry[],
  lastSeen: ReadonlyMap<string, KubeObject>,
): Promise<HealthEntry[]> {
  const unhealthy = entries.filter((entry) => entry.status !== "Current" && isWorkload(entry));
  if (unhealthy.length === 0) return entries;
  const signal = run.signalToExplain();

  const explain = async (entry: HealthEntry): Promise<void> => {
    const selector = fieldAt<LabelSelector>(lastSeen.get(idOf(entry)), "spec", "selector");
    if (!selector) return;
    const scope = { namespace: entry.namespace, labelSelector: selectorText(selector) };
    const { items } = await run.client.list("Pod", { ...scope, limit: 500, signal });
    const pod = items.find((pod) => !pod.metadata.deletionTimestamp && podTrouble(pod));
    if (pod) entry.message += `; Pod ${pod.metadata.name}: ${podTrouble(pod)}`;
  };
  await Promise.allSettled(unhealthy.slice(0, mostExplained).map(explain));
  return entries;
}

function selectorText({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === "Exists") return key;
    if (operator === "DoesNotExist") return `!${key}`;
    return `${key} ${operator.toLowerCase()} (${values.join(",")})`;
  });
  return [selectorOf(matchLabels), ...terms].filter(Boolean).join(",");
}
