// Finds the hooks that run before and after a set's members are deleted.
import type { Changes } from "../../apply/changes.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError, withAddedLine } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { HistoryReader } from "../history/history-reader.js";
import { currentOf, isInstalledBy, unfinishedHooksOf } from "../history/history.js";
import { deleteEvents } from "../hooks/hook-annotations.js";
import { startOf, type HookProgress } from "../hooks/hook-progress.js";
import { skipsHooks, warnOfSkippedHooks } from "../hooks/skipped-hooks.js";
import type { Stored } from "../inventory/inventory-secret.js";
import type { DeleteOptions } from "../options.js";
import type { SetIdentity } from "../set-identity.js";

export interface DeleteHooks {
  objects: readonly KubeObject[];
  progress?: HookProgress;
}

const none = { objects: [] };

export async function deleteHooksOf(
  run: Run,
  set: SetIdentity,
  stored: Stored | undefined,
  { orphan, hooks, reconcile }: DeleteOptions,
): Promise<DeleteHooks> {
  const { history } = stored?.inventory ?? {};
  const current = currentOf(history);
  // What never got past its pre-install hooks has nothing for a delete hook to work with.
  if (!current?.hasDeleteHooks || !isInstalledBy(history, stored)) return none;
  if (orphan || history?.deleteHooks?.events.length === 0) return none;
  const read = async (): Promise<DeleteHooks | undefined> => {
    const reader = new HistoryReader(run, set, Promise.resolve(stored), reconcile);
    const loaded = await reader.load(current);
    if (!loaded) return undefined;
    const { objects } = loaded.content;
    return {
      objects,
      progress: history?.deleteHooks ?? startOf(deleteEvents, objects, unfinishedHooksOf(history)),
    };
  };
  if (hooks === false) {
    // Skipping the hooks is also the way past a revision that cannot be read.
    const skipped = skipsHooks({ hooks, reconcile }) && (await read().catch(unlessOutage));
    if (skipped) warnOfSkippedHooks(run, skipped.objects, skipped.progress);
    return none;
  }
  const due = await read();
  if (due) return due;
  const message = `revision ${current.revision} has delete hooks, but its content cannot be read; apply the set again first, or ${howToSkip(run)}`;
  throw new KeelsonError("Refused", message);
}

export function withAdviceToSkip(run: Run, { entries, error }: Changes): Changes {
  if (!error || error.retryable) return { entries, error };
  const again = run.optionSyntax === "field" ? "The hook runs again if you reconcile again. " : "";
  const advice = `${again}To delete the set without its hooks, ${howToSkip(run)}`;
  return { entries, error: withAddedLine(error, advice) };
}

function howToSkip({ optionSyntax }: Run): string {
  return optionSyntax === "flag" ? "pass --no-hooks" : "set hooks to false";
}
