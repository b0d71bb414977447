// What the other fields of a custom resource's status show, by the conventions that most APIs follow.
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { isFields, type Fields, type ObjectHead } from "../../objects/kube-object.js";
import { numberAt, textAt } from "../conditions.js";
import { current, inProgress } from "../verdicts.js";
import { meaningOf } from "./words.js";

const stateName = /(phase|state|status|statuses|health|result|compliant)$/i;
/** These speak for the whole object, so Ready=True does not outweigh them. */
const overall = /^(phase|state|status|health)$/;
const ofAnotherTime = /^(previous|prev|desired|target|expected|next)/;
const flagName =
  /^(is)?(ready|readyToUse|healthy|available|success|synced|reconciled|applied|valid)$/i;
const errorName = /^(error|errors|(error|failure)(Message|Reason|Description))$/;

/** `status.phase is Failed: message`, with whatever stands beside the field to explain it. */
export function describeField(object: ObjectHead, path: FieldPath, value: string): string {
  const beside = fieldAt(object, ...path.slice(0, -1));
  const why = ["message", "errorMessage", "error", "reason", "phaseReason", "description"]
    .map((name) => textAt(beside, name))
    .find(Boolean);
  return `${path.join(".")} is ${value}${why ? `: ${why}` : ""}`;
}

/** A verdict for each field that tells something. Once `isVouchedFor`, the details do not count. */
export function fieldSigns(
  object: ObjectHead,
  isVouchedFor: boolean,
  isIgnored: (path: string) => boolean,
): Health[] {
  const signsIn = (fields: Fields, parent: FieldPath): Health[] =>
    Object.entries(fields).flatMap(([name, value]) => {
      const path = [...parent, name];
      const isTop = parent.length === 1;
      if (isIgnored(path.join(".")) || ofAnotherTime.test(name)) return [];
      if (isVouchedFor && !overall.test(name)) return [];
      // A map such as `statuses` may have an entry for each component or controller.
      const leadsOn = isTop
        ? stateName.test(name) || name === "scale"
        : path.length === 3 && /statuses$/i.test(parent[1] ?? "");
      if (isFields(value) && leadsOn) return signsIn(value, path);
      return signOf(object, path, value, isTop ? stateName : overall) ?? [];
    });
  const status = fieldAt(object, "status");
  return isFields(status) ? signsIn(status, ["status"]) : [];
}

function signOf(
  object: ObjectHead,
  path: FieldPath,
  value: unknown,
  states: RegExp,
): Health | undefined {
  const name = path.at(-1) ?? "";
  if (errorName.test(name)) {
    const [first] = [value].flat();
    const error = textAt(first) ?? textAt(first, "message");
    return error ? inProgress(`${path.join(".")} is set: ${error}`) : undefined;
  }
  if (typeof value !== "string" && typeof value !== "boolean") return undefined;
  const text = String(value);
  const isGood = states.test(name) ? isGoodState(text) : isGoodMeasure(name, text);
  if (isGood === undefined) return undefined;
  // A healthy verdict is not searched for Secrets, so it quotes no sentence.
  const shown = /^([A-Za-z]+|\d+\/\d+)$/.test(text) ? `is ${text}` : "reads as healthy";
  return isGood
    ? current(`${path.join(".")} ${shown}`)
    : inProgress(describeField(object, path, text));
}

function isGoodState(text: string): boolean | undefined {
  const meaning = /^warning$|\bnot\b/i.test(text) ? "failure" : meaningOf(text);
  return meaning && meaning === "success";
}

/** Reads a flag such as `ready: false`, or a ratio such as `ready: 2/3`. */
function isGoodMeasure(name: string, text: string): boolean | undefined {
  if (flagName.test(name) && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  const [, have, wanted] = (/ready|replicas$/i.test(name) && /^(\d+)\/(\d+)$/.exec(text)) || [];
  return have === undefined ? undefined : Number(have) >= Number(wanted);
}

const counterName = /^(ready|available|updated)(Replicas|Instances|Nodes|Pods|Members)$/;

/**
 * Compares each count of ready, available or updated things with the number that is wanted. Go
 * leaves out a count of zero, so one that only the schema names counts as that.
 */
export function countSigns(object: ObjectHead, inSchema: readonly string[]): Health[] {
  const status = fieldAt(object, "status");
  const written = Object.keys(isFields(status) ? status : {});
  const implied: string[] = inSchema.filter(
    (name) => name === "readyReplicas" || name === "availableReplicas",
  );
  const names = new Set([
    ...written,
    ...(written.some((it) => implied.includes(it)) ? [] : implied),
  ]);
  const counts = [...names].flatMap((name) => {
    const [, adjective, noun = ""] = counterName.exec(name) ?? [];
    const things = noun.toLowerCase();
    const wanted =
      numberAt(status, `desired${noun}`) ??
      numberAt(status, `expected${noun}`) ??
      numberAt(object, "spec", things) ??
      numberAt(status, things);
    return adjective
      ? [{ have: numberAt(status, name) ?? 0, wanted, what: `${things} ${adjective}` }]
      : [];
  });
  const [have = 0, wanted] = ["numberReady", "desiredNumberScheduled"].map((it) =>
    numberAt(status, it),
  );
  counts.push({ have, wanted, what: "Pods ready" });
  const unavailable = numberAt(status, "unavailableReplicas");
  const signs = counts.flatMap(({ have, wanted, what }) => {
    // That all are updated does not show that any works.
    if (wanted === undefined || (have >= wanted && what.endsWith("updated"))) return [];
    return (have < wanted ? inProgress : current)(`${have} of ${wanted} ${what}`);
  });
  return unavailable
    ? [...signs, inProgress(`status.unavailableReplicas is ${unavailable}`)]
    : signs;
}
