// Validates the caller's objects, and turns them into desired objects or into references.
import { isDeepStrictEqual } from "node:util";
import { invalidInput, KeelsonError, type ErrorCode } from "../../objects/errors.js";
import { fieldAt, withField, type FieldPath } from "../../objects/field-path.js";
import { groupOf, idOf, isDnsLabel, refOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isSecret, mayCreateCrds } from "../../objects/kinds.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import { originOf } from "../../objects/origin.js";
import { count } from "../../objects/phrases.js";
import type { Scheme } from "../../objects/scheme.js";
import { secretValuePaths, withoutSecretValues } from "../../objects/secret-values.js";
import { entriesOrThrow } from "../changes.js";
import { failures, mostListed, type ObjectProblem } from "../failures.js";
import { isAutoscaler, replicasPath, scaleTargetOf } from "../managed-fields/left-to-others.js";
import type { Labels } from "../owner.js";
import { asRefusal, toRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import { directivesOf, hasDirectives, noDirectives, type Directives } from "./annotations.js";
import { dependencyFinder, describeMiss, isUnambiguous } from "./depends-on.js";
import { normalize } from "./normalize.js";
import { inBatches, type Ordered } from "./order.js";
import { plainCopy, requireList, shortDigestOf } from "./plain-data.js";
import { kindDefinedBy, kindKey, resolveScopes, type Scope } from "./scopes.js";
import { textDigestOf, unparsedOf, type Unparsed } from "./unparsed.js";

export interface Desired extends Ordered, Directives, Pick<Scope, "served" | "isScopeAssumed"> {
  object: KubeObject;
  origin: string | undefined;
  /** Covers every input that decides what is written, except the values of Secrets. */
  digest: string;
  /** Of its document, if that gives the same member whatever the rest of the input is. */
  textDigest?: string;
  /** Where the values of Secrets are. A digest of them would let its reader try guesses. */
  secretPaths: FieldPath[];
  missingValues: string[];
  /** It comes from a chart's `crds/`, which other releases may bring too. */
  isFromCrds?: true;
  /** The resource that manages the set, if the object was given a reference to it. */
  ownerUid?: string;
}

interface Read extends Pick<Desired, "object" | "origin" | "missingValues" | "textDigest"> {
  directives: Directives;
}

/** Returns copies with their namespace and `labels`, in order of applying. Rejects with all problems. */
export async function toDesired(
  run: Run,
  inputs: readonly object[],
  { namespace, labels }: { namespace: string; labels?: Labels },
): Promise<Desired[]> {
  requireList(inputs);
  const problems: (ObjectProblem & { reason: ErrorCode })[] = [];
  const addProblem = (error: KeelsonError, origin?: string, ref?: ObjectRef): void =>
    void problems.push({ ...toRefusal(error), origin, ref });

  const read = inputs.flatMap((input, index): Read[] => {
    const origin = originOf(input);
    if (unparsedOf(input))
      return [
        { object: input as KubeObject, origin, missingValues: [], directives: noDirectives() },
      ];
    let object: KubeObject | undefined;
    try {
      object = copyOf(input, run.client.scheme);
      const missingValues = isSecret(object) ? keysWithoutValue(input) : [];
      normalize(object);
      const textDigest = textDigestOf(input);
      return [{ object, origin, missingValues, textDigest, directives: directivesOf(object) }];
    } catch (error) {
      addProblem(asRefusal(error), origin ?? `object ${index + 1}`, object && refOf(object));
      return [];
    }
  });

  const objects = read.map(({ object }) => object);
  const scopes = await resolveScopes(run, objects);
  const byId = new Map<string, Desired>();
  for (const item of read) {
    const { object, origin, directives } = item;
    const scope = scopes.get(kindKey(object));
    if (scope === undefined || scope instanceof KeelsonError) {
      if (scope) addProblem(scope, origin, refOf(object));
      continue;
    }
    if (
      scope.refusal &&
      directives.dependencies.length === 0 &&
      !run.expected?.some(mayCreateCrds)
    ) {
      addProblem(scope.refusal, origin, refOf(object));
      continue;
    }
    const place = (it: KubeObject): KubeObject => {
      if (scope.namespaced) it.metadata.namespace ||= namespace;
      else delete it.metadata.namespace;
      if (labels) Object.assign((it.metadata.labels ??= {}), labels);
      return it;
    };
    const unparsed = unparsedOf(object);
    const desired = unparsed
      ? deferredDesired(run, item, scope, unparsed, place)
      : desiredOf(item, scope, place(object));
    const first = byId.get(desired.id);
    if (!first) byId.set(desired.id, desired);
    else {
      const message = `declared twice${first.origin ? `, first at ${first.origin}` : ""}, and the copies differ`;
      if (!isDeepStrictEqual(first.object, desired.object))
        addProblem(invalidInput(message), origin, desired.ref);
      first.missingValues.push(...item.missingValues);
    }
  }

  if (problems.length === 0) await resolveDependencies([...byId.values()], addProblem);
  const heading = `the input has ${count(problems.length, "problem")}; nothing was changed`;
  entriesOrThrow(failures(run, problems, heading, problems[0]?.reason));

  for (const desired of byId.values()) {
    const target = isAutoscaler(desired.ref) && scaleTargetOf(desired.object);
    if (target) byId.get(idOf(target))?.ignore.push(replicasPath);
  }
  for (const desired of byId.values()) {
    if (!followsFromText(desired)) desired.textDigest = undefined;
    if (!desired.digest || !desired.textDigest) desired.digest = digestOf(run, desired);
  }
  return inBatches([...byId.values()], { isInput: true }).flat();
}

/** Its digest is yet to be computed. */
function desiredOf(read: Read, scope: Scope, object: KubeObject): Desired {
  return Object.assign(factsOf(read, scope, object), { object });
}

function factsOf(read: Read, scope: Scope, object: KubeObject): Omit<Desired, "object"> {
  const ref = refOf(object);
  const facts = {
    id: idOf(ref),
    ref,
    defines: kindDefinedBy(object),
    served: scope.served,
    isScopeAssumed: scope.isScopeAssumed,
    origin: read.origin,
    digest: "",
    textDigest: read.textDigest,
    dependsOn: [],
    secretPaths: isSecret(ref) || isCustom(ref) ? secretValuePaths(object) : [],
    missingValues: read.missingValues,
  };
  return Object.assign(facts, read.directives);
}

const parsers = new WeakMap<object, () => KubeObject>();

/** One getter for all members: with one each, V8 would keep every member as a hash table. */
const parsedOnDemand = {
  enumerable: true,
  get(this: object) {
    return parsers.get(this)?.();
  },
};

/** The member that an unparsed document gave before. Reading its `object` parses the document. */
function deferredDesired(
  run: Run,
  read: Read,
  scope: Scope,
  { ref, digest, textDigest, parse }: Unparsed,
  place: (object: KubeObject) => KubeObject,
): Desired {
  let whole: KubeObject | undefined;
  const make = (): KubeObject => place(normalize(copyOf(parse(), run.client.scheme)));
  // A CRD may have come back with another scope.
  if (scope.namespaced !== !!ref.namespace) return desiredOf(read, scope, make());
  const get = (): KubeObject => {
    if (isDeepStrictEqual(refOf((whole ??= make())), ref)) return whole;
    const message = `${read.origin}: the inventory records another object for this text; apply the set with --verify`;
    throw new KeelsonError("Refused", message);
  };
  const desired = Object.assign(factsOf(read, scope, read.object), { digest, textDigest });
  parsers.set(desired, get);
  return Object.defineProperty(desired, "object", parsedOnDemand) as Desired;
}

/**
 * Whether a member's entry in the inventory tells all that a run needs while it is unchanged. A
 * digest of a Secret's text would also let its reader try guesses.
 */
function followsFromText(desired: Desired): boolean {
  const { ref, secretPaths } = desired;
  return !isSecret(ref) && secretPaths.length === 0 && !hasDirectives(desired);
}

/** Sets each object's `dependsOn`. */
async function resolveDependencies(
  all: readonly Desired[],
  addProblem: (error: KeelsonError, origin: string | undefined, ref: ObjectRef) => void,
): Promise<void> {
  const refs = all.map(({ ref }) => ref);
  const find = dependencyFinder(refs);
  let misses = 0;
  for (const desired of all) {
    const { origin, ref } = desired;
    for (const dependency of desired.dependencies) {
      const found = find(dependency, ref);
      desired.dependsOn = [...desired.dependsOn, ...found.map(idOf)];
      if (isUnambiguous(found)) continue;
      // Only the problems that the error lists are worth a search for what was meant.
      const others = misses++ < mostListed ? refs : [];
      addProblem(invalidInput(await describeMiss(dependency, ref, found, others)), origin, ref);
    }
  }
}

function digestOf(run: Run, { object, ignore, secretPaths }: Desired): string {
  return shortDigestOf([run.owner.field, ignore, withoutSecretValues(object, secretPaths)]);
}

/** The object as it would have been read, had its kind been served then. */
export function withScope(run: Run, assumed: Desired, namespaced: boolean): Desired {
  const { object: given } = assumed;
  const object = namespaced ? given : withField(given, ["metadata", "namespace"], undefined);
  const ref = refOf(object);
  const desired = { ...assumed, ref, id: idOf(ref), served: true, isScopeAssumed: false };
  return withObject(run, desired, object);
}

export function withObject(run: Run, desired: Desired, object: KubeObject): Desired {
  const digest = digestOf(run, { ...desired, object });
  return { ...desired, object, digest, textDigest: undefined };
}

function copyOf(input: object, scheme: Scheme): KubeObject {
  if (!isFields(input)) throw invalidInput("not a Kubernetes object");
  const object = Object.assign(plainCopy(input) as KubeObject, scheme.kindOf(input));
  if (typeof object.apiVersion !== "string") throw invalidInput("apiVersion must be a string");

  const name = fieldAt(object, "metadata", "name");
  if (typeof name !== "string" || /^\.{0,2}$|[/%]/.test(name)) {
    throw invalidInput(`the ${object.kind} needs a metadata.name that is a string with no / or %`);
  }
  const namespace = fieldAt(object, "metadata", "namespace") ?? "";
  if (typeof namespace !== "string" || (namespace !== "" && !isDnsLabel(namespace))) {
    throw invalidInput(
      `metadata.namespace of ${object.kind} ${name} is not a valid namespace name`,
    );
  }
  return object;
}

/** Accepts whole objects, references, and the entries of a ChangeSet. */
export async function identify(
  run: Run,
  inputs: readonly object[],
  defaultNamespace: string,
): Promise<Ordered[]> {
  requireList(inputs);
  const { client, signal } = run;
  const items = await run.map(inputs, async (input) => {
    const kind = client.scheme.kindOf(input);
    const names = fieldAt(input, "metadata") ?? input;
    const name = fieldAt<string>(names, "name");
    if (!name) throw invalidInput(`a ${kind.kind} has no name`);

    const stated = fieldAt<string>(names, "namespace");
    const resource = await client.discovery.findAnyVersion(kind, { signal });
    // An unserved custom kind has gone with its CRD. No CRD's group lacks a dot, so this is a typo.
    if (!resource && !groupOf(kind.apiVersion).includes("."))
      await client.discovery.require(kind, { signal });
    const namespaced = resource?.namespaced ?? stated !== undefined;
    const ref = { ...kind, ...(namespaced && { namespace: stated || defaultNamespace }), name };
    const object = { ...input, ...kind, metadata: { ...names, name } } as KubeObject;
    const { dependencies } = directivesOf(object);
    return { id: idOf(ref), ref, dependencies, defines: kindDefinedBy(object) };
  });
  const distinct = [...new Map(items.map((item) => [item.id, item])).values()];
  const find = dependencyFinder(distinct.map(({ ref }) => ref));
  return distinct.map(({ dependencies, ...item }) => ({
    ...item,
    dependsOn: dependencies.flatMap((it) => find(it, item.ref)).map(idOf),
  }));
}

/** envsubst, a template or `process.env` leaves such a key where a variable is not set. */
function keysWithoutValue(secret: object): string[] {
  return [fieldAt(secret, "data"), fieldAt(secret, "stringData")]
    .filter(isFields)
    .flatMap((values) => Object.keys(values).filter((key) => fieldAt(values, key) === undefined));
}
