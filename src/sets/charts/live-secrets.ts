// Keeps a new render from overwriting a password that is in use.
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { secretSettingsIn } from "../../masking/secret-settings.js";
import { KeelsonError } from "../../objects/errors.js";
import { leafEntriesOf } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import { isElsewhere } from "../history/withheld-values.js";
import type { Members } from "../inventory/inventory.js";
import type { ChartRenderer } from "./chart-renderer.js";
import { exchangedIn } from "./exchanged-passwords.js";
import {
  bcryptHash,
  hashesAndPemIn,
  renewalTestFor,
  withoutHashesAndPem,
} from "./generated-text.js";
import {
  finderAmong,
  isSameKey,
  secretTextsOf,
  textAt,
  withAllValues,
  withTexts,
  type Earlier,
  type PlacedText,
} from "./generated-values.js";
import { keptPasswords } from "./kept-passwords.js";
import { holdsCopy } from "./password-copies.js";
import { renamesBetween, withPredecessors, type KeptSecret } from "./renamed-secrets.js";
import { rerenderAdvice } from "./stored-render.js";

interface EarlierRenders {
  current: readonly KubeObject[];
  /** Of the last revision that ended well. */
  settled: readonly KubeObject[];
  /** The objects that may be live, the newest last. They only tell who read which Secret. */
  previous: readonly KubeObject[];
  /** Of the inventory, which knows the Secrets that were kept for a volume. */
  members?: Members;
  /** The Secrets that the current render read. */
  lookedUp?: readonly string[];
  /** Whether the current revision is of this input, so that its certificates and hashes still fit. */
  isSameInput: boolean;
  /** Someone has asked for new values, so those that a revision holds may go. */
  isRerender?: boolean;
  /** Of the current revision. */
  values?: Fields;
}

const mostNamed = 20;

/**
 * The new render, with the generated passwords of the current one, since a database keeps the one
 * that it started with. So too with those of the live Secrets that the settled render lacks: those
 * that a deletion kept for a volume, or those of a set whose history cannot be used. A password
 * follows its Secret or key to a new name.
 */
export async function keepingLiveValues(
  run: Run,
  renderer: ChartRenderer,
  {
    current,
    settled,
    previous,
    members,
    lookedUp,
    isSameInput,
    isRerender,
    values,
  }: EarlierRenders,
): Promise<KubeObject[]> {
  const { objects } = await renderer.render();
  const { namespace } = renderer.release;
  const [inCurrent, inSettled] = [finderAmong(current), finderAmong(settled)];
  const secrets = objects.filter(isSecret);
  const unsettled = secrets.filter((it) => !inSettled(it) || !inCurrent(it));
  const live = await liveOf(run, unsettled, namespace);
  const stored: Earlier = (it) => (isRerender ? undefined : inCurrent(it));
  const ofSameName: Earlier = (it) =>
    isSameInput ? (stored(it) ?? live(it)) : (live(it) ?? stored(it));
  const isKnown = ({ object, path }: PlacedText): boolean => !!textAt(ofSameName(object), path);
  const forClaims = await keptSecretsAmong(run, members);
  const { predecessors, switches } = renamesBetween(
    previous,
    objects,
    namespace,
    isKnown,
    forClaims,
  );
  // A Secret that the chart reads back may have been rotated.
  const mayDiffer = [...predecessors.values(), ...switches.flatMap((it) => it.before)]
    .map((it) => it.object)
    .filter((it) => !inCurrent(it) || lookedUp?.includes(it.metadata.name));
  const liveBefore = await liveOf(run, mayDiffer, namespace);
  const textBefore = ({ object, path }: PlacedText): string | undefined =>
    textAt(liveBefore(object) ?? stored(object), path);
  const earlier = withPredecessors(ofSameName, predecessors, textBefore);
  const isRenewed = renewalTestFor(secretTextsOf(secrets).map((it) => it.text));
  // Only a second render tells what is generated, so it is saved where no password can have changed.
  const isAtStake = ({ object, path, text }: PlacedText): boolean => {
    const was = textAt(earlier(object), path);
    if (!was || was === text) return false;
    const hasNewKey = !hashesAndPemIn(text, was).every(isRenewed);
    return hasNewKey || withoutHashesAndPem(was) !== withoutHashesAndPem(text);
  };
  const hasEarlier = secrets.some(isSameInput ? ofSameName : live);
  if (!hasEarlier && switches.length === 0 && !secretTextsOf(secrets).some(isAtStake))
    return objects;

  const generated = await renderer.generated();
  // Where the render of this very input cannot be used, its certificates and hashes stay too.
  const holders = isSameInput && current.length === 0 ? generated.map((it) => it.object) : [];
  const all = withAllValues(objects, generated, await liveOf(run, holders, namespace));
  if (all) return all;
  const rerender = isRerender ? undefined : rerenderAdvice(run, "goes ahead");
  const wayToDrop = (from: PlacedText): string | undefined =>
    inCurrent(from.object) ? rerender : `delete ${namesOf([from])}`;
  const wayToRenew = (value: PlacedText): string | undefined => {
    const from = [...predecessors].find(([to]) => isSameKey(to, value))?.[1];
    return from ? wayToDrop(from) : inCurrent(value.object) ? rerender : "delete that key";
  };
  const mayDerive = !!values && hidesNewSecret(objects, renderer.chart.values, values);
  const kept = await keepingPasswords(run, renderer, earlier, wayToRenew, mayDerive);
  for (const each of switches) {
    const { lost, drawn } = exchangedIn(each, { generated, kept, textBefore, values });
    const way = lost[0] && drawn.length > 0 && wayToDrop(lost[0]);
    if (!way) continue;
    const problem = `${subjectOf(refOf(each.workload))} keeps its data, but would read the generated ${namesOf(drawn)} and no longer ${namesOf(lost)}`;
    throw refusal(run, problem, way);
  }
  return kept;
}

async function keptSecretsAmong(run: Run, members: Members | undefined): Promise<KeptSecret[]> {
  const kept = [...(members?.values() ?? [])].filter((it) => it.keyTo?.length);
  const found = await run.map(kept, async ({ ref, keyTo: claims = [] }) => {
    const secret = await getLive(run, ref).catch(unlessOutage);
    return secret ? { secret, claims } : [];
  });
  return found.flat();
}

function refusal(run: Run, problem: string, wayToRenew: string): KeelsonError {
  const message = `${problem}, so nothing was changed; give the present password as a value, or go back to the input that made it, or ${wayToRenew}`;
  // Only for invalid input does the controller go on repairing drift.
  return new KeelsonError(run.nonBlocking ? "InvalidInput" : "Refused", message);
}

/** Whether a new secret value shows nowhere in the render, so that what looks random may encode it. */
function hidesNewSecret(objects: readonly KubeObject[], values: Fields, before: Fields): boolean {
  const known = new Set(secretSettingsIn(before));
  const added = secretSettingsIn(values).filter((it) => !known.has(it));
  if (added.length === 0) return false;
  const shown = objects
    .flatMap((it) => leafEntriesOf(it).map(([path, leaf]) => `${textAt(it, path)} ${String(leaf)}`))
    .join("\n");
  const isShown = (it: string): boolean => shown.includes(it) || holdsCopy(shown, it);
  return shown.search(bcryptHash) < 0 && !added.every(isShown);
}

/** Refuses to lose a password for which `wayToRenew` has advice. */
export async function keepingPasswords(
  run: Run,
  renderer: ChartRenderer,
  earlier: Earlier,
  wayToRenew: (value: PlacedText) => string | undefined,
  mayDerive = false,
): Promise<KubeObject[]> {
  // Another namespace's values are the live ones, which may be of another revision.
  const rank = ({ object }: PlacedText): number =>
    Number(isElsewhere(object, renderer.release.namespace));
  const generated = (await renderer.generated()).toSorted((a, b) => rank(a) - rank(b));
  const { kept, renewed, lost } = await keptPasswords(generated, earlier, (it) =>
    renderer.again(it),
  );
  const staying = kept.filter(({ object }) => isSecret(object));
  const refuse = (values: readonly PlacedText[], reason: string): void => {
    const named = values.filter(wayToRenew);
    const way = named[0] && wayToRenew(named[0]);
    if (way)
      throw refusal(run, `the chart would generate ${namesOf(named)} anew, and ${reason}`, way);
  };
  refuse(lost, "the present value cannot be carried over");
  if (mayDerive) refuse(staying, "it may be a ciphertext or hash of a secret value that changed");
  const notes = [
    staying.length > 0 && `kept the generated passwords in ${namesOf(staying)}`,
    renewed.length > 0 && `generated ${namesOf(renewed)} anew`,
  ];
  if (staying.length + lost.length > 0)
    run.emit({ type: "warning", message: notes.filter(Boolean).join(", and ") });
  return withTexts((await renderer.render()).objects, kept);
}

export function namesOf(values: readonly Omit<PlacedText, "text">[]): string {
  const names = values.map(({ object, path }) => `${path.at(-1)} of ${subjectOf(refOf(object))}`);
  return listOf(names, mostNamed);
}

export async function liveOf(
  run: Run,
  objects: readonly KubeObject[],
  defaultNamespace: string,
): Promise<Earlier> {
  const found = await run.map([...new Set(objects)], async (object) => {
    const namespace = object.metadata.namespace ?? defaultNamespace;
    const live = await getLive(run, { ...refOf(object), namespace }).catch(unlessOutage);
    return [object, live] as const;
  });
  const byObject = new Map(found);
  return (object) => byObject.get(object);
}
