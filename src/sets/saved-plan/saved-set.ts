// One set's part of a saved plan: all that is needed to apply it with no source. The property names are stored.
import type { Changes } from "../../apply/changes.js";
import type { Owner } from "../../apply/owner.js";
import type { Run } from "../../apply/run.js";
import type { StoredCheck } from "../../health/stored-checks.js";
import { masked } from "../../masking/diff-masking.js";
import { secretsAmong } from "../../masking/secret-settings.js";
import { mask } from "../../masking/text-masking.js";
import type { PlanEntry } from "../../objects/change-set.js";
import { stringifyJson } from "../../objects/json.js";
import { holdsSecretValues } from "../../objects/kinds.js";
import { originOf } from "../../objects/origin.js";
import type { ApplyOptions, Policy } from "../options.js";
import { declarationOf, type Declaration } from "../plan/declaration.js";
import { maskedDiffOf } from "../plan/masked-diff.js";
import type { SetPlan } from "../plan/set-plan.js";
import { approvalOf, type Approval } from "./approval.js";
import { fingerprintCluster, type ClusterFingerprint } from "./same-cluster.js";

export interface SavedSet {
  name: string;
  namespace: string;
  cluster: ClusterFingerprint;
  owner: Owner;
  options: Policy & Pick<ApplyOptions, "timeout" | "rollbackOnFailure">;
  healthChecks?: StoredCheck[];
  declaration: Declaration;
  /** The `file:line` of each object of the declaration. */
  origins: (string | null)[];
  approval: Approval;
  holdsSecrets: boolean;
}

export interface Saving {
  id: string;
  save(set: SavedSet): unknown;
}

/** The masked diff. A plan that would be refused is not saved. */
export async function diffAndSave(
  run: Run,
  plan: SetPlan,
  options: ApplyOptions,
  saving?: Saving,
): Promise<Changes> {
  const diff = await maskedDiffOf(run, plan);
  if (saving && !diff.error)
    saving.save(await savedSetOf(run, plan, diff.entries, options, saving.id));
  return diff;
}

async function savedSetOf(
  run: Run,
  plan: SetPlan,
  shown: readonly PlanEntry[],
  { timeout, rollbackOnFailure }: ApplyOptions,
  id: string,
): Promise<SavedSet> {
  const { set, owner, policy, intent } = plan;
  const declaration = declarationOf(plan.input, plan.adoption?.input);
  const [cluster, approval] = await Promise.all([
    fingerprintCluster(run, set),
    approvalOf(run, plan, id),
  ]);
  return {
    ...{ name: set.name, namespace: set.namespace, cluster, owner },
    options: { ...policy, timeout, rollbackOnFailure },
    healthChecks: intent.healthChecks,
    declaration,
    origins: declaration.content.objects.map((it) => originOf(it) ?? null),
    approval,
    holdsSecrets: declaresSecrets(declaration) || replacesSecrets(plan, shown),
  };
}

function declaresSecrets({ content, adoption }: Declaration): boolean {
  const { objects, rendered, sensitive, chart } = content;
  const lists = [sensitive, chart?.sensitive, chart?.lookedUp, secretsAmong(chart?.values)];
  return (
    lists.some((it) => it?.length) ||
    !!chart?.lookups?.some(holdsSecretValues) ||
    hasMask(masked([objects, rendered], undefined, "after")) ||
    (!!adoption && declaresSecrets(adoption))
  );
}

/** The approval has the live values that change, and one may be a copy or a checksum of a Secret's. */
function replacesSecrets({ previous, basis }: SetPlan, shown: readonly PlanEntry[]): boolean {
  const updates = shown.filter(({ fields }) => fields?.length);
  const hadSecrets =
    previous.some(({ ref }) => holdsSecretValues(ref)) ||
    basis?.inventory.history?.records.some((it) => it.hasSensitive);
  return updates.length > 0 && (hadSecrets || hasMask(updates));
}

function hasMask(value: unknown): boolean {
  return stringifyJson(value).includes(mask);
}
