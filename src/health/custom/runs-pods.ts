// Tells a custom resource that runs Pods from one that only configures something.
import { fieldAt } from "../../objects/field-path.js";
import { isFields, type ObjectHead } from "../../objects/kube-object.js";
import { textAt } from "../conditions.js";

/** Kinds that hold a Pod template for others to use, or for later, run nothing themselves. */
const onlyDescribes =
  /(Template|Class|Config|Configuration|Policy|Runtime|Preset|Profile|Defaults?|Definition|Revision)$|^(Cron|Scheduled)|CronJob$/;

export function runsPods(object: ObjectHead): boolean {
  const holdsTemplate = (value: unknown, depth: number): boolean =>
    typeof value === "object" &&
    depth < 6 &&
    Object.entries(value ?? {}).some(
      ([name, child]) =>
        (/^(spec|pod(Template|Spec))$/.test(name) && Array.isArray(fieldAt(child, "containers"))) ||
        holdsTemplate(child, depth + 1),
    );
  const spec = fieldAt(object, "spec");
  return (
    isFields(spec) &&
    !onlyDescribes.test(textAt(object, "kind") ?? "") &&
    spec.schedule === undefined &&
    holdsTemplate(spec, 0)
  );
}
