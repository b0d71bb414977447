// Refuses a folder that has lost the file which made it a kustomization or a chart.
import type { Run } from "../../apply/run.js";
import { describeProblem } from "../../objects/advice.js";
import { invalidInput } from "../../objects/errors.js";
import { printable } from "../../objects/printable.js";
import type { Content } from "../../sources/source.js";
import { currentOf, type History } from "../history/history.js";
import type { ApplyOptions } from "../options.js";

/** Read as plain manifests, its patches would be applied as objects, and its bases pruned. */
export function refuseUnbuiltFolder(
  { optionSyntax }: Run,
  { path, isBuilt }: NonNullable<Content["folder"]>,
  history: History | undefined,
  { adopt, reconcile }: ApplyOptions,
): void {
  const current = currentOf(history);
  if (isBuilt || current?.builtFolder !== path || adopt || reconcile?.isRollback) return;
  const file = current.isChart ? "Chart.yaml" : "kustomization.yaml";
  const message = `the folder ${printable(path)} no longer has its ${file}, so nothing was changed; put that back`;
  const advice = { option: "adopt", condition: "to apply the folder as plain manifests" } as const;
  throw invalidInput(describeProblem({ message, advice }, optionSyntax));
}
