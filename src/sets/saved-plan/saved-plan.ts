// The saved plan of one set, on one cluster or on several, and the library's `savedPlan()`.
import { checkOptions } from "../../objects/check-options.js";
import { invalidInput } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { checkTexts } from "../../sources/source-options.js";
import { policyOf, type PlanOptions } from "../options.js";
import { readPlanFile, type PlanHead } from "./plan-file.js";
import type { SavedSet } from "./saved-set.js";

/**
 * The property names are stored.
 * @internal
 */
export interface SetPlanFile extends PlanHead {
  kind: "Set";
  /** With `--contexts`, the context of each of `sets`. */
  contexts?: string[];
  sets: SavedSet[];
}

/** A plan in a file, which a set applies exactly or not at all. */
export interface SavedPlan {
  /** The path that was given to {@link savedPlan}. */
  readonly savedPlan: string;
  /** @internal */
  read(): Promise<SavedSet>;
}

/** Names the file that `plan` wrote with the option `out`. Nothing is read until a set uses it. */
export function savedPlan(path: string, options: Pick<PlanOptions, "planKey"> = {}): SavedPlan {
  checkOptions(options, { planKey: [] });
  checkTexts("plan", { path }, { planKey: options.planKey });
  return {
    savedPlan: path,
    async read() {
      const { contexts, sets } = await readPlanFile<SetPlanFile>(path, "Set", options.planKey);
      if (!contexts && sets[0]) return sets[0];
      throw invalidInput(`${path} is a plan for several clusters; apply it with the command`);
    },
  };
}

/**
 * Undefined for any other input. A saved plan is applied under the options that it was made with.
 * @internal
 */
export async function readIfSaved(
  input: unknown,
  options: PlanOptions,
): Promise<SavedSet | undefined> {
  if (!fieldAt(input, "savedPlan")) return undefined;
  const { variables, patches, skipCrds, rerender, out } = options;
  refuseBesidePlan({ ...policyOf(options), variables, patches, skipCrds, rerender, out });
  return (input as SavedPlan).read();
}

/** @internal */
export function refuseBesidePlan(options: object): void {
  const [name] = Object.entries(options).find(([, value]) => value !== undefined) ?? [];
  if (name) throw invalidInput(`a saved plan has its own options; give ${name} when you make it`);
}
