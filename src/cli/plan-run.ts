// Reads the saved plan that `--plan` names, for a run on one set.
import type { Command } from "commander";
import { listContexts } from "../client/config/kubeconfig.js";
import { selectContexts } from "../fleet/contexts.js";
import { invalidInput } from "../objects/errors.js";
import { listOf } from "../objects/phrases.js";
import { readPlanFile } from "../sets/saved-plan/plan-file.js";
import type { SavedPlan, SetPlanFile } from "../sets/saved-plan/saved-plan.js";
import type { SavedSet } from "../sets/saved-plan/saved-set.js";
import { staleError } from "../sets/saved-plan/stale-plan.js";
import type { ClusterFlags } from "./flags/cluster-flags.js";
import type { ContextsFlags } from "./flags/contexts-flags.js";

/** Without `--contexts`, there is no `context`. */
interface PlanReader {
  id: string;
  on(context: string | undefined): SavedPlan;
}

/** Gives the command the plan's namespace and contexts, and refuses others. */
export async function readPlan(path: string, command: Command): Promise<PlanReader> {
  const flags = command.opts<ClusterFlags & ContextsFlags>();
  const { id, contexts, sets } = await readPlanFile<SetPlanFile>(path, "Set");
  const [{ name, namespace }] = sets as [SavedSet];
  if (
    name !== command.args[0] ||
    sets.some((it) => it.namespace !== (flags.namespace ?? it.namespace))
  )
    throw invalidInput(`${path} is a plan for the set ${name} in the namespace ${namespace}`);
  if (contexts ? flags.context : flags.contexts) {
    const clusters = contexts
      ? `the contexts ${listOf(contexts, 5)}; leave --context`
      : "one cluster; leave --contexts";
    throw invalidInput(`${path} is a plan for ${clusters} out`);
  }
  if (contexts && flags.contexts) {
    const now = selectContexts(
      flags.contexts,
      await listContexts({ kubeconfig: flags.kubeconfig }),
    );
    if (now.join("\n") !== contexts.join("\n"))
      throw staleError([{ message: `it was made for the contexts ${listOf(contexts, 20)}` }]);
  }
  if (contexts) command.setOptionValue("contexts", contexts);
  if (sets.every((it) => it.namespace === namespace))
    command.setOptionValue("namespace", namespace);
  return {
    id,
    on(context) {
      const saved = sets[contexts?.indexOf(context ?? "") ?? 0] as SavedSet;
      return { savedPlan: path, read: () => Promise.resolve(saved) };
    },
  };
}
