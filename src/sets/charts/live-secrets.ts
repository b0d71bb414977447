// Keeps a new render from overwriting a password that is in use.
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { secretSettingsIn } from "../../masking/secret-settings.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import { isElsewhere } from "../history/withheld-values.js";
import type { ChartRenderer } from "./chart-renderer.js";
import {
  finderAmong,
  secretTextsOf,
  textAt,
  withAllValues,
  withTexts,
  type Earlier,
  type PlacedText,
} from "./generated-values.js";
import { isHash, keptPasswords } from "./kept-passwords.js";
import { rerenderAdvice } from "./stored-render.js";

export interface EarlierRenders {
  current: readonly KubeObject[];
  /** Of the last revision that ended well. */
  settled: readonly KubeObject[];
  /** Whether the current revision is of this input, so that its certificates and hashes still fit. */
  isSameInput: boolean;
  /** Someone has asked for new values, so those that a revision holds may go. */
  isRerender?: boolean;
  /** Of the current revision. */
  values?: Fields;
}

const mostNamed = 5;

/**
 * The new render, with the generated passwords of the current one, since a database keeps the one
 * that it started with. So too with those of the live Secrets that the settled render lacks: those
 * that a deletion kept for a volume, or those of a set whose history cannot be used.
 */
export async function keepingLiveValues(
  run: Run,
  renderer: ChartRenderer,
  { current, settled, isSameInput, isRerender, values }: EarlierRenders,
): Promise<KubeObject[]> {
  const { objects } = await renderer.render();
  const { namespace } = renderer.release;
  const [inCurrent, inSettled] = [finderAmong(current), finderAmong(settled)];
  const secrets = objects.filter(isSecret);
  const unsettled = secrets.filter((it) => !inSettled(it) || !inCurrent(it));
  const live = await liveOf(run, unsettled, namespace);
  const stored: Earlier = (it) => (isRerender ? undefined : inCurrent(it));
  const earlier: Earlier = (it) =>
    isSameInput ? (stored(it) ?? live(it)) : (live(it) ?? stored(it));
  // Only a second render tells what is generated, so it is saved where no password can have changed.
  const isAtStake = (it: PlacedText): boolean => {
    const was = textAt(earlier(it.object), it.path);
    return !!was && was !== it.text && !isHash(it) && !isWithCertificate(it.object, it.text);
  };
  const hasEarlier = secrets.some(isSameInput ? earlier : live);
  if (!hasEarlier && !secretTextsOf(secrets).some(isAtStake)) return objects;

  const generated = await renderer.generated();
  // Where the render of this very input cannot be used, its certificates and hashes stay too.
  const holders = isSameInput && current.length === 0 ? generated.map((it) => it.object) : [];
  const all = withAllValues(objects, generated, await liveOf(run, holders, namespace));
  const rerender = isRerender ? undefined : rerenderAdvice(run, "generates all values anew");
  const staying = generated.filter((it) => isSecret(it.object) && isAtStake(it));
  if (rerender && staying.length > 0 && values && givesNewSecret(renderer.chart.values, values)) {
    const message = `a password among the values is new, and the generated ${namesOf(staying)} stay as they are; if one is a salted hash or a ciphertext of it, ${rerender}`;
    run.emit({ type: "warning", message });
  }
  const wayToRenew = (it: KubeObject): string | undefined =>
    inCurrent(it) ? rerender : "delete that key";
  return all ?? keepingPasswords(run, renderer, earlier, wayToRenew);
}

function givesNewSecret(values: Fields, before: Fields): boolean {
  const known = new Set(secretSettingsIn(before));
  return secretSettingsIn(values).some((it) => !known.has(it));
}

/** Whether the text is a certificate, or a key beside one. */
function isWithCertificate(secret: KubeObject, text: string): boolean {
  const isCertificate = (it: PlacedText): boolean => it.text.includes("-BEGIN CERTIFICATE-");
  return text.includes("-----BEGIN") && secretTextsOf([secret]).some(isCertificate);
}

/** Refuses to lose a password of a Secret for which `wayToRenew` has advice. */
export async function keepingPasswords(
  run: Run,
  renderer: ChartRenderer,
  earlier: Earlier,
  wayToRenew: (secret: KubeObject) => string | undefined,
): Promise<KubeObject[]> {
  // Another namespace's values are the live ones, which may be of another revision.
  const rank = ({ object }: PlacedText): number =>
    Number(isElsewhere(object, renderer.release.namespace));
  const generated = (await renderer.generated()).toSorted((a, b) => rank(a) - rank(b));
  const { kept, renewed, ...found } = await keptPasswords(generated, earlier);
  const lost = found.lost.filter(({ object }) => wayToRenew(object));
  if (lost[0]) {
    const message = `the chart would generate ${namesOf(lost)} anew, and the present value cannot be carried over, so nothing was changed; give the values that it was made with, or ${wayToRenew(lost[0].object)}`;
    // Only for invalid input does the controller go on repairing drift.
    throw new KeelsonError(run.nonBlocking ? "InvalidInput" : "Refused", message);
  }
  const staying = kept.filter(({ object }) => isSecret(object));
  if (staying.length > 0 && renewed.length > 0) {
    const message = `the generated ${namesOf(staying)} stay as they are, but ${namesOf(renewed)} are made anew, and will not match if they derive from those`;
    run.emit({ type: "warning", message });
  }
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
