// How far a set's hooks have run, so that the next run can go on. The property names are stored.
import { randomBytes } from "node:crypto";
import type { ObjectRef } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { hooksFor, type HookEvent } from "./hook-annotations.js";

export interface HookProgress {
  /** Random. The hooks' objects bear it, which tells them from those of other revisions. */
  id: string;
  /** The events that have yet to end, in order. The fields below are about the first. */
  events: HookEvent[];
  /** The positions of the Jobs and Pods that have succeeded. */
  succeeded?: number[];
  /** All of them have, and only their deletion is left. */
  isComplete?: true;
  /** The error with which a hook failed. */
  failure?: string;
  /** How often a failed hook was started again. */
  retries?: number;
  /** The Job or Pod that was started last, until its end is seen. It may be an earlier revision's. */
  running?: {
    ref: ObjectRef;
    mark: string;
    /** A resourceVersion from before it was created. */
    since?: string;
  };
}

/** What the hooks of earlier revisions have left unfinished. */
type Earlier = Pick<HookProgress, "events" | "running">;

interface Declared {
  hookObjects: readonly KubeObject[];
  content: { hasHooks?: true };
  rollbackOf?: number;
  /** Set if the input is the manifest of a Helm release, whose hooks Helm has run. */
  release?: object;
}

/** The progress that a new revision starts with. Undefined if it has no hooks to run. */
export function progressFor(
  { hookObjects, content, rollbackOf, release }: Declared,
  earlier: Earlier,
  isInstalled: boolean,
): HookProgress | undefined {
  if (!content.hasHooks || release) return undefined;
  // An install that failed among its members has not had its post-install hooks.
  const owed = earlier.events.filter((it) => it === "post-install");
  const events: HookEvent[] =
    rollbackOf !== undefined
      ? ["pre-rollback", ...owed, "post-rollback"]
      : isInstalled
        ? ["pre-upgrade", ...owed, "post-upgrade"]
        : ["pre-install", "post-install"];
  return startOf(events, hookObjects, earlier);
}

export function startOf(
  events: readonly HookEvent[],
  objects: readonly KubeObject[],
  earlier?: Earlier,
): HookProgress | undefined {
  const due = events.filter((_, index) => hooksAt(events, index, objects).length > 0);
  const id = randomBytes(6).toString("hex");
  return due.length > 0 ? { id, events: due, running: earlier?.running } : undefined;
}

/** A post-install hook that is still owed runs once, even if the next event has it too. */
export function hooksAt(
  events: readonly HookEvent[],
  index: number,
  objects: readonly KubeObject[],
): KubeObject[] {
  const event = events[index];
  const next = event === "post-install" ? events[index + 1] : undefined;
  const repeated = next ? hooksFor(next, objects) : [];
  return event ? hooksFor(event, objects).filter((it) => !repeated.includes(it)) : [];
}

/** The hooks that have yet to run, in order, each with its events. */
export function dueHooksOf(
  progress: HookProgress | undefined,
  objects: readonly KubeObject[],
): Map<KubeObject, HookEvent[]> {
  const due = new Map<KubeObject, HookEvent[]>();
  for (const [index, event] of progress?.events.entries() ?? []) {
    for (const [position, hook] of hooksAt(progress?.events ?? [], index, objects).entries()) {
      const hasRun = index === 0 && progress?.succeeded?.includes(position);
      if (!hasRun) due.set(hook, [...(due.get(hook) ?? []), event]);
    }
  }
  return due;
}
