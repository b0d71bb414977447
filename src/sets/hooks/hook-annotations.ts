// Reads the annotations by which Helm and Argo CD mark hooks.
import { fieldAt } from "../../objects/field-path.js";
import type { KubeObject } from "../../objects/kube-object.js";

export type HookEvent =
  `${"pre" | "post"}-${"install" | "upgrade" | "rollback" | "delete"}` | "test";

export type DeletePolicy = "before-hook-creation" | "hook-succeeded" | "hook-failed";

export const deleteEvents: readonly HookEvent[] = ["pre-delete", "post-delete"];
export const helmHookAnnotation = "helm.sh/hook";
const argoHookAnnotation = "argocd.argoproj.io/hook";
const helmEvents = /^((pre|post)-(install|upgrade|rollback|delete)|test(-success)?)$/;
const applyEvents = /^((pre|post)-(install|upgrade)|crd-install|(pre|post)?sync)$/i;
const otherEvents = /^(test(-success|-failure)?|(pre|post)-?(delete|rollback)|syncfail|skip)$/i;

function listAt(object: object, key: string): string[] {
  const list = fieldAt(object, "metadata", "annotations", key);
  return typeof list === "string" ? list.split(",").map((item) => item.trim()) : [];
}

/** The events of both tools, as they are written. */
export function eventNamesOf(object: object): string[] {
  return [helmHookAnnotation, argoHookAnnotation].flatMap((key) => listAt(object, key));
}

function helmEventsOf(object: object): HookEvent[] {
  return listAt(object, helmHookAnnotation)
    .map((name) => name.toLowerCase())
    .filter((name) => helmEvents.test(name))
    .map((name) => name.replace("test-success", "test") as HookEvent);
}

export function isHelmHook(object: object): boolean {
  return helmEventsOf(object).length > 0;
}

/** Whether the hook is only for events other than an install or upgrade, and so never a member. */
export function isNeverApplied(object: object): boolean {
  const events = eventNamesOf(object);
  return events.some((it) => otherEvents.test(it)) && !events.some((it) => applyEvents.test(it));
}

export function hasDeletePolicy(object: KubeObject, policy: DeletePolicy): boolean {
  const given = listAt(object, "helm.sh/hook-delete-policy").map((it) => it.toLowerCase());
  return given.length > 0 ? given.includes(policy) : policy === "before-hook-creation";
}

/** The hooks of an event in Helm's order: by weight, then by name, then as they were rendered. */
export function hooksFor(event: HookEvent, objects: readonly KubeObject[]): KubeObject[] {
  const weightOf = (object: KubeObject): number => {
    const weight = fieldAt(object, "metadata", "annotations", "helm.sh/hook-weight");
    const text = typeof weight === "string" || typeof weight === "number" ? `${weight}` : "";
    return /^[-+]?\d+$/.test(text) ? Number(text) : 0;
  };
  const byName = ({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number =>
    Number(a.name > b.name) - Number(a.name < b.name);
  return objects
    .filter((object) => helmEventsOf(object).includes(event))
    .sort((a, b) => weightOf(a) - weightOf(b) || byName(a, b));
}
