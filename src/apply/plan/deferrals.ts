import { ApiError } from "../../client/api-error.js";
import type { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, subjectOf } from "../../objects/identity.js";
import { isBinding, isClaim, isNamespace, isPod } from "../../objects/kinds.js";
import type { Declared } from "../input/desired.js";
import { lookAt } from "../live/live-state.js";
import { asRefusal } from "../problems.js";
import type { Run } from "../run.js";

/** Why a refusal need not be final. */
export interface Cure {
  /** What is awaited, for people. */
  awaits: string;
  /** The objects of this run that may lift the refusal once they are applied. */
  by: readonly Declared[];
  /** Worth trying until the run's deadline, rather than briefly. */
  patient?: boolean;
}

interface Case {
  refusal: KeelsonError;
  declared: Declared;
  run: Run;
}

/** Picks, among what else changes in the run, what may lift a refusal. */
type Remedy = (it: Case) => Match | false | Promise<Match | false>;
type Match = (other: Declared) => boolean;

/** What may lift the refusal: a webhook coming up, or something among `changing`. */
export async function cureFor(it: Case, changing: readonly Declared[]): Promise<Cure | undefined> {
  // Usual while a webhook's Pods start, whether or not they belong to this set.
  if (it.refusal instanceof ApiError && it.refusal.webhookFailed) {
    return { awaits: "a webhook", by: [], patient: true };
  }

  for (const remedy of remedies) {
    const matches = await remedy(it);
    const by = matches ? changing.filter((other) => other !== it.declared && matches(other)) : [];
    if (by[0]) return { awaits: subjectOf(by[0].ref), by };
  }
  return undefined;
}

/** The new CRD may serve the version, or know the field, that the old one does not. */
const changedDefinition: Remedy =
  ({ declared }) =>
  ({ defines }) =>
    defines === groupKindOf(declared.ref);

/** A user may bind only a role that exists, and whose rights they hold. */
const missingRole: Remedy = ({ refusal, declared }) =>
  isBinding(declared.ref) &&
  ["Forbidden", "NotFound"].includes(refusal.code) &&
  (({ ref }) =>
    ref.kind === fieldAt(declared.object, "roleRef", "kind") &&
    ref.name === fieldAt(declared.object, "roleRef", "name"));

/** A Pod is refused before its account or class. A new Namespace gets its default account late. */
const missingForPod: Remedy = ({ refusal: { message }, declared }) =>
  isPod(declared.ref) &&
  /service ?account|PriorityClass|RuntimeClass/i.test(message) &&
  ((other) =>
    isNamespaceOf(declared, other) ||
    (["ServiceAccount", "PriorityClass", "RuntimeClass"].includes(other.ref.kind) &&
      message.includes(other.ref.name)));

/** A quota or limit may be raised in this run; a new quota refuses all until it has been counted. */
const changedLimit: Remedy = ({ refusal, declared }) =>
  refusal.code === "Forbidden" &&
  /quota|(minimum|maximum) \S+ usage|limit to request ratio/.test(refusal.message) &&
  (({ ref }) =>
    ["ResourceQuota", "LimitRange"].includes(ref.kind) && ref.namespace === declared.ref.namespace);

/** The Pod security level is a label on the Namespace. */
const changedSecurityLevel: Remedy = ({ refusal, declared }) =>
  refusal.message.includes("violates PodSecurity") && ((other) => isNamespaceOf(declared, other));

/** A claim may grow only once its class allows that. */
const changedStorageClass: Remedy = ({ refusal, declared }) =>
  isClaim(declared.ref) &&
  refusal.code === "Forbidden" &&
  (({ ref }) => ref.kind === "StorageClass");

/** An admission policy follows its own text, its binding, its parameter and the Namespace's labels. */
const changedPolicy: Remedy = async ({ refusal, declared, run }) => {
  const names = /ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)'/.exec(refusal.message);
  if (!names) return false;
  const [, policy, name = ""] = names;
  const kind = "ValidatingAdmissionPolicyBinding";
  const apiVersion = "admissionregistration.k8s.io/v1";
  const binding = await lookAt(run, { apiVersion, kind, name }).catch(asRefusal);
  const parameter = fieldAt<string>(binding, "spec", "paramRef", "name");
  return (other) =>
    isNamespaceOf(declared, other) ||
    other.ref.name === parameter ||
    (other.ref.kind.startsWith("ValidatingAdmissionPolicy") &&
      [policy, name].includes(other.ref.name));
};

const remedies: Remedy[] = [
  changedDefinition,
  missingRole,
  missingForPod,
  changedLimit,
  changedSecurityLevel,
  changedStorageClass,
  changedPolicy,
];

function isNamespaceOf(declared: Declared, other: Declared): boolean {
  return isNamespace(other.ref) && other.ref.name === declared.ref.namespace;
}
