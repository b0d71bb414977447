// The API server's wording that Keelson depends on, where no status code or reason tells the case.
import { fieldAt } from "../objects/field-path.js";
import type { ObjectRef } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { exceeds } from "../objects/quantity.js";
function matches(pattern: RegExp): (message: string) => boolean {
  return (message) => pattern.test(message);
}

/** Faults of the object or its stored form, which the server reports with status 500. */
export const isPermanentFault = matches(
  /failed to create (typed (patch|live) object|manager for existing fields)|request to convert CR (to|from) an invalid group\/version|failed to (convert|prune fields|merge config|decode managed fields)|request is too large|message larger than max/,
);

export const isWebhookDown = matches(/failed calling webhook|conversion webhook for .* failed/);
export const isStorageInitializing = matches(/initializing/);
export const isDeniedByAdmission = matches(/admission webhook|AdmissionPolicy/);
export const lacksDeleteVerb = matches(/cannot delete resource/);
export const lacksCreateVerb = matches(/cannot create resource/);
export const lacksWriteVerb = matches(/cannot (create|patch) resource/);
export const isDeniedByWebhook = matches(/admission webhook/);
/** An aggregated API server with its own storage, such as Calico's, takes no version on a new object. */
export const refusesResourceVersion = matches(/resource ?version.*(not be set|be empty)/i);
/** For the message or the expression of a CRD's rule. */
export const saysImmutable = matches(
  /immutable|== ?oldSelf|oldSelf[\w.]* ?==|has\(oldSelf|not be (changed|modified|updated)/i,
);
export const lacksPodDependency = matches(/service ?account|PriorityClass|RuntimeClass/i);
export const violatesPodSecurity = matches(/violates PodSecurity/);
export const violatesLimitRange = matches(/(minimum|maximum) \S+ usage|limit to request ratio/);
/** A newer CRD may know the field, or the value. */
export const isUnknownField = matches(/not declared in schema|unknown field|Unsupported value/);
export const mentionsQuota = matches(/quota/);
/** A Service's node port or cluster IP is in use. */
export const isAlreadyAllocated = matches(/already allocated/);

/** The name of the ResourceQuota that is full. */
export function exceededQuota(message: string): string | undefined {
  return /exceeded quota: ([^,]+)/.exec(message)?.[1];
}

/** Whether a quota was lowered below its use, so that deleting one object makes no room for another. */
export function isOverQuotaAlready(message: string): boolean {
  const [, used = "", limited = ""] = /used: (\S+), limited: (\S+)/.exec(message) ?? [];
  const [uses, limits] = [used, limited].map((list) =>
    list.split(",").map((it) => it.split("=")[1]),
  );
  return !!uses?.some((use, index) => exceeds(use, limits?.[index]));
}

/** The name of the PriorityClass that is the global default already. */
export function defaultPriorityClass(message: string): string | undefined {
  return /PriorityClass (\S+) is already marked as default/.exec(message)?.[1];
}

/** The names of the ValidatingAdmissionPolicy and of the binding that denied a request. */
export function denyingPolicy(message: string): string[] {
  return /ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)'/.exec(message)?.slice(1) ?? [];
}

/** The server names the webhook, but not the configuration that holds it. */
export function namesWebhookOf(message: string, configuration: KubeObject | undefined): boolean {
  const webhooks = fieldAt<{ name: string }[]>(configuration, "webhooks") ?? [];
  return webhooks.some(({ name }) => message.includes(`webhook "${name}"`));
}

/** Whether a webhook's refusal of `subject` names another object: with its kind, or its namespace. */
export function namesObject(
  message: string,
  { kind, namespace, name }: ObjectRef,
  subject: ObjectRef,
): boolean {
  const [, ...words] = message.split("denied the request");
  const text = ` ${words
    .join(" ")
    .toLowerCase()
    .replace(/\.(?!\w)|[^\w.-]+/g, " ")} `;
  if (!text.includes(` ${name} `)) return false;
  const singular = kind.toLowerCase();
  const phrases = [singular, `${singular}s`, `${singular}es`].flatMap((word) => [
    `${word} ${name}`,
    `${word} named ${name}`,
    `${word} ${namespace} ${name}`,
  ]);
  if (name !== subject.name)
    phrases.push(`${namespace} ${name}`, `${name} ${singular}`, `${name} not found`);
  return phrases.some((phrase) => text.includes(` ${phrase} `));
}

export function namesPolicy(message: string, name: string): boolean {
  return message.includes(`'${name}'`);
}

/** A cause of a 422 may quote a whole Pod template, or end in a diff of one. */
export function withoutQuotedObject(cause: string): string {
  if (cause.startsWith("Forbidden: ")) return cause.split("\n", 1)[0] ?? cause;
  const end = Math.max(cause.lastIndexOf("}: "), cause.lastIndexOf("]: "));
  return end > 0 && /^Invalid value: [\w.&*]*[{[]/.test(cause) ? cause.slice(end + 3) : cause;
}

/** A patch with an unknown field is refused with a quote of the whole patched object. */
export const quotesPatchedObject = matches(/patch: Invalid value: /);
