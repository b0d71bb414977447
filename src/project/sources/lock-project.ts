// Pins a project's remote sources anew, and tells what that changed.
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { LocatedFile } from "../../manifests/located-file.js";
import { hasCode, throwIfAborted, withPlace } from "../../objects/errors.js";
import type { SourceContext } from "../../sources/source.js";
import { placeIn } from "../file/problems.js";
import { pathOf } from "../file/set-graph.js";
import type { ProjectLock } from "../results.js";
import { pathFrom } from "./local-source.js";
import { lockName, readLock, writeLock } from "./lock-file.js";
import { keyOf, requestOf, type LockedPin, type Resolved } from "./pins.js";
import { RemoteSources } from "./remote-sources.js";
import type { FilledSet } from "./set-loader.js";

interface PinChange {
  set: string;
  before?: LockedPin;
  after?: LockedPin;
}

const concurrentLookups = 8;

/** `sets` are those of all environments. Nothing is written unless every source is resolved. */
export async function pinSources(
  { file, root, sets }: { file: LocatedFile; root: string; sets: readonly FilledSet[] },
  only: readonly string[] | undefined,
  context: SourceContext,
): Promise<ProjectLock> {
  const path = pathFrom(root, lockName);
  const earlier = await readLock(path, context.signal).catch((error: unknown) => {
    if (only || !hasCode(error, "InvalidInput")) throw error;
    context.onWarning?.(`${path} is damaged, so every set is pinned anew`);
    return undefined;
  });
  const before = earlier ?? [];
  const isChosen = (name: string): boolean => only?.includes(name) ?? true;
  const remotes = new RemoteSources(root, context);
  const fresh = await pLimit(concurrentLookups).map(sets, async (set) => {
    const request = isChosen(set.name) && requestOf(set.name, set.source);
    if (!request) return [];
    const resolved = await remotes.resolve(set.source).catch((error: unknown) => {
      throw withPlace(error, placeIn(file, pathOf(set, "source")));
    });
    return [{ ...request, ...resolved } as LockedPin];
  });
  const kept = before.filter(({ set }) => !isChosen(set));
  const byKey = new Map([...kept, ...fresh.flat()].map((it) => [keyOf(it), it]));
  const pins = [...byKey.keys()].sort().map((key) => byKey.get(key) as LockedPin);
  const changes = changesOf(before, pins);
  const unpinned = sets.filter(({ name, source }) => {
    const request = requestOf(name, source);
    return request && !byKey.has(keyOf(request));
  });
  for (const name of new Set(unpinned.map((it) => it.name)))
    context.onWarning?.(`${name} cannot be applied until it is locked too`);
  for (const { set } of changes.filter(isRepublished))
    context.onWarning?.(
      `${set}: the version that was pinned has been published again, with other content`,
    );
  throwIfAborted(context.signal);
  await writeLock(path, pins);
  return { path, pins, changes };
}

/** A set whose request changed has one change, not a removal and an addition. */
function changesOf(before: readonly LockedPin[], after: readonly LockedPin[]): PinChange[] {
  const isIn = (pins: readonly LockedPin[], pin: LockedPin): boolean =>
    pins.some((it) => it.set === pin.set && isDeepStrictEqual(it, pin));
  const gone = new Set(before.filter((it) => !isIn(after, it)));
  const added = after.filter((it) => !isIn(before, it));
  const changes = added.map((pin) => {
    const ofSet = [...gone].filter(({ set }) => set === pin.set);
    const old =
      ofSet.find((it) => keyOf(it) === keyOf(pin)) ??
      ofSet.find((it) => !added.some((other) => keyOf(other) === keyOf(it)));
    if (old) gone.delete(old);
    return { set: pin.set, ...(old && { before: old }), after: pin };
  });
  return [...changes, ...[...gone].map((it) => ({ set: it.set, before: it }))];
}

/** A chart's version and a Git tag are not meant to move. */
function isRepublished({ before, after }: PinChange): boolean {
  if (!before || before.from !== after?.from) return false;
  const [old, now]: [Resolved, Resolved] = [before, after];
  const name = old.version ?? old.tag;
  const isSameName = name !== undefined && name === (now.version ?? now.tag);
  return isSameName && (old.digest !== now.digest || old.commit !== now.commit);
}
