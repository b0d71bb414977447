// Names the hooks that a run was told to skip, since no later run makes up for them.
import type { Run } from "../../apply/run.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import type { ApplyOptions } from "../options.js";
import { dueHooksOf, type HookProgress } from "./hook-progress.js";

const mostNamed = 10;

/** In a Manifest, `hooks: false` is a standing setting, and nothing to warn of. */
export function skipsHooks({
  hooks,
  reconcile,
}: Pick<ApplyOptions, "hooks" | "reconcile">): boolean {
  return hooks === false && !reconcile;
}

export function warnOfSkippedHooks(
  run: Run,
  objects: readonly KubeObject[],
  progress: HookProgress | undefined,
): void {
  const names = [...dueHooksOf(progress, objects)].map(
    ([{ kind, metadata }, events]) => `${kind}/${metadata.name} (${events.join(", ")})`,
  );
  if (names.length === 0) return;
  const message = `these hooks are due, but are skipped, and no later run makes up for them: ${listOf(names, mostNamed)}`;
  run.emit({ type: "warning", message });
}
