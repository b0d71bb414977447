// Defines an admission webhook once, for both its server and its configuration.
import type { LabelSelector } from "../../kubernetes/index.js";
import { checkOptions, type Choices } from "../../objects/check-options.js";
import { invalidInput } from "../../objects/errors.js";
import { groupOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { Scheme, type Kind, type KindRef, type ObjectOf } from "../../objects/scheme.js";

/** What a webhook's handler is told of a request, besides the object. */
export interface AdmissionRequest<T> {
  /** What is being done to the object. */
  operation: "CREATE" | "UPDATE" | "DELETE";
  /** The stored object, for an `UPDATE` or a `DELETE`. */
  oldObject: T | undefined;
  /** Who asks. */
  user: { username: string; groups: string[]; uid?: string; extra?: Record<string, string[]> };
  /** Nothing will be stored, so the handler must change nothing elsewhere. */
  dryRun: boolean;
  /** Fires when the API server has stopped waiting. */
  signal: AbortSignal;
  /** Shows a warning to whoever asks, whether or not the request is admitted. */
  warn(this: void, message: string): void;
}

/** What a webhook does, and to which requests. A handler that throws denies the request. */
export interface WebhookOptions<T> {
  /** The kind's plural, as RBAC names it: `widgets`, or `widgets/status` for that subresource. */
  resource: string;
  /** Changes the object in place. It runs before the schema is checked, and never for a `DELETE`. */
  mutate?: (object: T, request: AdmissionRequest<T>) => void | Promise<void>;
  /** Returns a message to deny the request, or nothing to admit it. A `DELETE` has the stored object. */
  validate?: (object: T, request: AdmissionRequest<T>) => string | void | Promise<string | void>;
  /** By default `CREATE` and `UPDATE`. */
  operations?: readonly AdmissionRequest<T>["operation"][];
  /** A domain of three or more parts, which denials show. By default the resource and its group. */
  name?: string;
  /** Limits the webhook to the namespaces with these labels. */
  namespaceSelector?: LabelSelector;
  /** Limits the webhook to the objects with these labels. */
  objectSelector?: LabelSelector;
  /** Limits the webhook to the requests for which every CEL expression is true. */
  matchConditions?: readonly { name: string; expression: string }[];
  /** What the API server does when it gets no answer. By default `Fail`. */
  failurePolicy?: "Fail" | "Ignore";
  /** Whether `mutate` runs again after a later webhook's change. By default `Never`. */
  reinvocationPolicy?: "Never" | "IfNeeded";
  /** How long the API server waits for a handler: 1 to 30, by default 10. */
  timeoutSeconds?: number;
}

/** A webhook that {@link admissionWebhook} has defined. */
export interface AdmissionWebhook {
  /** Its name in the configurations. */
  readonly name: string;
  /** @internal */
  readonly kind: Kind;
  /** @internal */
  readonly options: WebhookOptions<ObjectHead> & {
    operations: readonly string[];
    timeoutSeconds: number;
  };
}

export type Phase = "mutate" | "validate";

export const phases: readonly Phase[] = ["mutate", "validate"];

const defaultTimeoutSeconds = 10;
const maxTimeoutSeconds = 30;
const knownOperations = ["CREATE", "UPDATE", "DELETE"];
const namePattern = /^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*){2,}$/;

const choices: Choices<WebhookOptions<unknown>> = {
  resource: [],
  mutate: [],
  validate: [],
  operations: [],
  name: [],
  namespaceSelector: [],
  objectSelector: [],
  matchConditions: [],
  failurePolicy: ["Fail", "Ignore"],
  reinvocationPolicy: ["Never", "IfNeeded"],
  timeoutSeconds: [],
};

/**
 * Defines a mutating or validating webhook, or both, for one kind. Throws `InvalidInput` for
 * unusable options.
 */
export function admissionWebhook<const K extends KindRef>(
  kind: K,
  options: WebhookOptions<ObjectOf<K>>,
): AdmissionWebhook {
  checkOptions(options, choices);
  const known = new Scheme().kindOf(kind);
  const { resource, operations = ["CREATE", "UPDATE"] } = options;
  const { timeoutSeconds = defaultTimeoutSeconds } = options;
  const require = (holds: unknown, what: string): void => {
    if (!holds) throw invalidInput(`the webhook for ${known.kind} needs ${what}`);
  };
  require(/^[-a-z0-9]+(\/[-a-z0-9]+)?$/.test(
    resource ?? "",
  ), "a resource: the kind's plural, in lower case");
  const name = options.name ?? defaultNameOf(resource, groupOf(known.apiVersion));
  require(namePattern.test(name), "a name of three or more parts, such as widgets.example.com");
  require(options.mutate ?? options.validate, "mutate or validate");
  const areKnown = operations.length > 0 && operations.every((it) => knownOperations.includes(it));
  require(areKnown, `operations out of ${knownOperations.join(", ")}`);
  require(!options.mutate ||
    operations.some((it) => it !== "DELETE"), "CREATE or UPDATE to mutate");
  const isInRange = timeoutSeconds >= 1 && timeoutSeconds <= maxTimeoutSeconds;
  require(Number.isInteger(timeoutSeconds) &&
    isInRange, `timeoutSeconds from 1 to ${maxTimeoutSeconds}`);
  const checked = { ...options, operations, timeoutSeconds } as AdmissionWebhook["options"];
  return { name, kind: known, options: checked };
}

/** The webhooks that have a handler for a phase, by the path at which it is served. */
export function byPath(
  webhooks: readonly AdmissionWebhook[],
  phase: Phase,
): Map<string, AdmissionWebhook> {
  const found = new Map<string, AdmissionWebhook>();
  for (const webhook of webhooks.filter(({ options }) => options[phase])) {
    const path = `/${phase}/${webhook.name}`;
    if (found.has(path)) {
      throw invalidInput(`two webhooks that ${phase} are called ${webhook.name}; give one a name`);
    }
    found.set(path, webhook);
  }
  return found;
}

function defaultNameOf(resource: string, group: string): string {
  const domain = group.includes(".") ? group : `${group || "core"}.k8s.io`;
  return `${resource.replace("/", "-")}.${domain}`;
}
