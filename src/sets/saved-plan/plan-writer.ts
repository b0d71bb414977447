// Collects a set's plan from each of its clusters, and writes them to one file.
import { clearPlanFile, newPlanId, writePlanFile } from "./plan-file.js";
import type { SetPlanFile } from "./saved-plan.js";
import type { SavedSet, Saving } from "./saved-set.js";

/** For a single cluster, there is no `context`. */
interface PlanWriter {
  id: string;
  on(context?: string): Saving;
  /** `contexts` are in the order of the rollout. */
  write: (contexts?: string[]) => Promise<void>;
}

export async function startPlan(path: string, planKey?: string): Promise<PlanWriter> {
  await clearPlanFile(path);
  const id = newPlanId();
  const saved = new Map<string | undefined, SavedSet>();
  return {
    id,
    on: (context) => ({ id, save: (it) => saved.set(context, it) }),
    write(contexts) {
      const sets = (contexts ?? [undefined]).map((it) => saved.get(it) as SavedSet);
      return writePlanFile<SetPlanFile>(path, { id, kind: "Set", contexts, sets }, sets, planKey);
    },
  };
}
