// Infers a custom resource's health from status fields such as phase, by common conventions.
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import type { Health } from "../../objects/health.js";
import { isFields, type Fields, type ObjectHead } from "../../objects/kube-object.js";
import { numberAt, textAt } from "../conditions.js";
import { current, inProgress } from "../results.js";
import { meaningOf } from "./words.js";

const stateName = /(phase|state|status|statuses|health|result|compliant)$/i;
/** Fields about the whole object, which Ready=True does not override. */
const overall = /^(phase|state|status|health)$/;
const notCurrent = /^(previous|prev|desired|target|expected|next)/;
const flagName =
  /^(is)?(ready|readyToUse|healthy|available|success|synced|reconciled|applied|valid)$/i;
const errorName = /^(error|errors|(error|failure)(Message|Reason|Description))$/;

/** `status.phase is Failed: message`, with the message from a sibling field. */
export function describeField(object: ObjectHead, path: FieldPath, value: string): string {
  const beside = fieldAt(object, ...path.slice(0, -1));
  const why = ["message", "errorMessage", "error", "reason", "phaseReason", "description"]
    .map((name) => textAt(beside, name))
    .find(Boolean);
  return `${path.join(".")} is ${value}${why ? `: ${why}` : ""}`;
}

/** A Health for each meaningful field. With `isReady`, only `overall` fields count. */
export function healthByFields(
  object: ObjectHead,
  isReady: boolean,
  isIgnored: (path: string) => boolean,
): Health[] {
  const visit = (fields: Fields, parent: FieldPath): Health[] =>
    Object.entries(fields).flatMap(([name, value]) => {
      const path = [...parent, name];
      const isTop = parent.length === 1;
      if (isIgnored(path.join(".")) || notCurrent.test(name)) return [];
      if (isReady && !overall.test(name)) return [];
      // A map such as `statuses` may have an entry for each component or controller.
      const leadsOn = isTop
        ? stateName.test(name) || name === "scale"
        : path.length === 3 && /statuses$/i.test(parent[1] ?? "");
      if (isFields(value) && leadsOn) return visit(value, path);
      return healthOfField(object, path, value, isTop ? stateName : overall) ?? [];
    });
  const status = fieldAt(object, "status");
  return isFields(status) ? visit(status, ["status"]) : [];
}

function healthOfField(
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
  // A healthy message is not masked for Secret values, so it quotes no free text.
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
 * Compares ready, available and updated counts with the desired count. Go omits a zero, so a count
 * that only the schema names is 0.
 */
export function healthByCounts(object: ObjectHead, inSchema: readonly string[]): Health[] {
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
  const results = counts.flatMap(({ have, wanted, what }) => {
    // That all are updated does not show that any works.
    if (wanted === undefined || (have >= wanted && what.endsWith("updated"))) return [];
    return (have < wanted ? inProgress : current)(`${have} of ${wanted} ${what}`);
  });
  return unavailable
    ? [...results, inProgress(`status.unavailableReplicas is ${unavailable}`)]
    : results;
}
