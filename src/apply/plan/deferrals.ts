// Decides whether a refused object is retried later, because another change may lift the refusal.
import {
  denyingPolicy,
  lacksPodDependency,
  mentionsQuota,
  violatesLimitRange,
  violatesPodSecurity,
} from "../../client/server-messages.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, subjectOf } from "../../objects/identity.js";
import { isBinding, isNamespace, isPod, isPvc } from "../../objects/kinds.js";
import type { Desired } from "../input/desired.js";
import { getLive } from "../live/live-state.js";
import { asRefusal, type Refusal } from "../refusals.js";
import type { Run } from "../run.js";

export interface Deferral {
  /** Completes "waits for". */
  awaits: string;
  /** The ids of the objects that may lift the refusal once they are applied. */
  by: readonly string[];
  /** By default a step is retried only briefly. */
  retryUntilTimeout?: boolean;
}

interface Case {
  refusal: Refusal;
  desired: Desired;
  run: Run;
}

/** Returns a test for the changes that may lift the refusal. */
type DeferralRule = (it: Case) => Match | false | Promise<Match | false>;
type Match = (other: Desired) => boolean;

export async function deferralFor(
  it: Case,
  changing: readonly Desired[],
): Promise<Deferral | undefined> {
  // Usual while a webhook's Pods start, whether or not they belong to this set.
  if (it.refusal.webhookFailed) return { awaits: "a webhook", by: [], retryUntilTimeout: true };

  for (const rule of rules) {
    const matches = await rule(it);
    const by = matches
      ? changing.filter((other) => other.id !== it.desired.id && matches(other))
      : [];
    if (by[0]) return { awaits: subjectOf(by[0].ref), by: by.map(({ id }) => id) };
  }
  return undefined;
}

/** The new CRD may serve the version, or know the field, that the old one does not. */
const changedDefinition: DeferralRule =
  ({ desired }) =>
  ({ defines }) =>
    defines === groupKindOf(desired.ref);

/** A user may bind only a role that exists, and whose rights they hold. */
const missingRole: DeferralRule = ({ refusal, desired }) =>
  isBinding(desired.ref) &&
  ["Forbidden", "NotFound"].includes(refusal.reason) &&
  (({ ref }) =>
    ref.kind === fieldAt(desired.object, "roleRef", "kind") &&
    ref.name === fieldAt(desired.object, "roleRef", "name"));

/** A Pod needs its ServiceAccount and classes. A new Namespace gets its default account late. */
const missingForPod: DeferralRule = ({ refusal: { message }, desired }) =>
  isPod(desired.ref) &&
  lacksPodDependency(message) &&
  ((other) =>
    isNamespaceOf(desired, other) ||
    (["ServiceAccount", "PriorityClass", "RuntimeClass"].includes(other.ref.kind) &&
      message.includes(other.ref.name)));

/** A quota or limit may be raised in this run; a new quota refuses all until it has a status. */
const changedLimit: DeferralRule = ({ refusal, desired }) =>
  refusal.reason === "Forbidden" &&
  (mentionsQuota(refusal.message) || violatesLimitRange(refusal.message)) &&
  (({ ref }) =>
    ["ResourceQuota", "LimitRange"].includes(ref.kind) && ref.namespace === desired.ref.namespace);

/** The Pod security level is a label on the Namespace. */
const changedSecurityLevel: DeferralRule = ({ refusal, desired }) =>
  violatesPodSecurity(refusal.message) && ((other) => isNamespaceOf(desired, other));

/** A claim may grow only once its class allows that. */
const changedStorageClass: DeferralRule = ({ refusal, desired }) =>
  isPvc(desired.ref) &&
  refusal.reason === "Forbidden" &&
  (({ ref }) => ref.kind === "StorageClass");

/** A policy's result depends on its spec, binding and parameter, and on the Namespace's labels. */
const changedPolicy: DeferralRule = async ({ refusal, desired, run }) => {
  const [policy, name] = denyingPolicy(refusal.message);
  if (!name) return false;
  const kind = "ValidatingAdmissionPolicyBinding";
  const apiVersion = "admissionregistration.k8s.io/v1";
  const binding = await getLive(run, { apiVersion, kind, name }).catch(asRefusal);
  const parameter = fieldAt<string>(binding, "spec", "paramRef", "name");
  return (other) =>
    isNamespaceOf(desired, other) ||
    other.ref.name === parameter ||
    (other.ref.kind.startsWith("ValidatingAdmissionPolicy") &&
      [policy, name].includes(other.ref.name));
};

const rules: DeferralRule[] = [
  changedDefinition,
  missingRole,
  missingForPod,
  changedLimit,
  changedSecurityLevel,
  changedStorageClass,
  changedPolicy,
];

function isNamespaceOf(desired: Desired, other: Desired): boolean {
  return isNamespace(other.ref) && other.ref.name === desired.ref.namespace;
}
