// Runs the test hooks of a set's current revision. They change no member, so they take no lock.
import type { Changes } from "../../apply/changes.js";
import type { Run } from "../../apply/run.js";
import { HistoryReader } from "../history/history-reader.js";
import { findRevision, loadRevision } from "../history/stored-input.js";
import { readInventory } from "../inventory/inventory-secret.js";
import type { SetIdentity } from "../set-identity.js";
import { hookOwnerOf } from "./hook-object.js";
import { startOf } from "./hook-progress.js";
import { HookRunner } from "./hook-runner.js";

export async function testSet(run: Run, set: SetIdentity): Promise<Changes> {
  const reader = new HistoryReader(run, set, readInventory(run, set));
  const record = await findRevision(set, reader, "current");
  const { objects } = (await loadRevision(reader, record)).content;
  const progress = startOf(["test"], objects);
  if (!progress) run.emit({ type: "warning", message: `revision ${record.revision} has no tests` });
  const owner = hookOwnerOf(set, (await reader.stored)?.inventory ?? { members: new Set() });
  const save = (): Promise<void> => Promise.resolve();
  const context = { ...owner, run, objects, hooks: objects, retries: true, save };
  return new HookRunner(context, progress).run("test");
}
