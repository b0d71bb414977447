// Guards the adoption of objects that belong to a Helm release which the set does not take over.
import type { ObjectProblem } from "../../apply/failures.js";
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import type { Run } from "../../apply/run.js";
import { subjectOf } from "../../objects/identity.js";
import { isWorkload } from "../../objects/kinds.js";
import type { RevisionContent } from "../history/revision-content.js";
import type { ApplyOptions } from "../options.js";
import { helmReleaseOf } from "../plan/ownership.js";
import type { SetIdentity } from "../set-identity.js";

/** Refuses a chart, whose new render could change a running workload's passwords. Else it warns. */
export function checkHelmObjects(
  run: Run,
  set: SetIdentity,
  steps: readonly ApplyStep[],
  { chart }: RevisionContent,
  { rerender }: ApplyOptions,
): ObjectProblem | undefined {
  const adopted = steps.flatMap(({ action, live, desired: { ref } }) => {
    const release = action === "adopted" && live && helmReleaseOf(live);
    return release ? [{ ref, release }] : [];
  });
  const running = chart && !rerender && adopted.find(({ ref }) => isWorkload(ref));
  if (running) {
    const { ref, release } = running;
    const way =
      release === `${set.namespace}/${set.name}`
        ? "which Helm's Secrets in this namespace do not show; copy them here"
        : "so give the set that namespace and name";
    const message = `${subjectOf(ref)} belongs to the Helm release ${release}, ${way}. Nothing was changed`;
    const condition = "to install over it, with new generated values and the install hooks";
    return { ref, message, advice: { option: "rerender", condition } };
  }
  for (const release of new Set(adopted.map((it) => it.release))) {
    const [namespace, name] = release.split("/");
    const message = `the Helm release ${release} still lists the adopted objects, and \`helm uninstall\` would delete them; to forget it, run: kubectl delete secret -n ${namespace} -l owner=helm,name=${name}`;
    run.emit({ type: "warning", message });
  }
  return undefined;
}
