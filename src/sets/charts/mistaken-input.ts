// Refuses the slips by which an upgrade would wreck a set: another chart, or values that were lost.
import type { Run } from "../../apply/run.js";
import { textsOf } from "../../masking/embedded-secrets.js";
import { secretTestFor } from "../../masking/secret-settings.js";
import { mask } from "../../masking/text-masking.js";
import { describeProblem } from "../../objects/advice.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, leafEntriesOf } from "../../objects/field-path.js";
import type { Chart } from "../../sources/helm/chart.js";
import type { RevisionContent } from "../history/revision-content.js";
import type { ApplyOptions } from "../options.js";
import type { SetIdentity } from "../set-identity.js";
import { rerenderAdvice } from "./stored-render.js";

export function refuseMistakenInput(
  run: Run,
  set: SetIdentity,
  chart: Chart,
  current: RevisionContent | undefined,
  { adopt, rerender, reconcile }: ApplyOptions,
): void {
  const refuse = (message: string): never => {
    // Only for invalid input does the controller go on repairing drift.
    throw new KeelsonError(reconcile ? "InvalidInput" : "Refused", message);
  };
  const before = current?.chart;
  const printsValues = `keelson get ${set.name} -n ${set.namespace} --values --show-secrets`;
  for (const [path, leaf] of leafEntriesOf(chart.values)) {
    if (leaf !== mask || rerender || fieldAt(before?.values, ...path) === mask) continue;
    refuse(
      `the value ${path.join(".")} is ${mask}, which stands for a masked one, so nothing was changed; \`${printsValues}\` prints the real ones, and ${rerenderAdvice(run, "applies it as it is")}`,
    );
  }
  if (!before || reconcile?.isRollback) return;
  if (before.name !== chart.name && !adopt) {
    const message = `the set ${set.name} is of the chart ${before.name}, not ${chart.name}, so nothing was changed`;
    const advice = { option: "adopt", condition: "to replace its chart" } as const;
    refuse(describeProblem({ message, advice }, run.optionSyntax));
  }
  // Given no values, `helm upgrade` reuses the last.
  const hasValues = (it: { values: object }): boolean => Object.keys(it.values).length > 0;
  if (!hasValues(before) || hasValues(chart) || chart.hasGivenValues) return;
  const message = `the set ${set.name} has values, and none were given; \`${printsValues}\` prints them`;
  const toDefaults = "returns to the chart's defaults";
  const advice = reconcile ? `values: {} ${toDefaults}` : rerenderAdvice(run, toDefaults);
  if (!rerender && textsOf(before.values).some(secretTestFor(current.objects)))
    refuse(`${message}. Some are in its Secrets, so nothing was changed; ${advice}`);
  if (!reconcile)
    run.emit({ type: "warning", message: `${message}. The chart's defaults replace them` });
}
