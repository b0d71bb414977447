// Validates the caller's objects, and turns them into desired objects or into references.
import { hash } from "node:crypto";
import { KeelsonError, type ErrorCode } from "../../objects/errors.js";
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { idOf, isDnsLabel, refOf, type ObjectRef } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import { isCustom, isSecret } from "../../objects/kinds.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import { originOf } from "../../objects/origin.js";
import { count } from "../../objects/phrases.js";
import type { Scheme } from "../../objects/scheme.js";
import { secretValuePaths, withoutSecretValues } from "../../objects/secret-values.js";
import { entriesOrThrow, failures, type ObjectProblem } from "../changes.js";
import { replicasPath, scaleTargetOf } from "../managed-fields/left-to-others.js";
import type { Labels } from "../owner.js";
import { keysWithoutValue } from "../plan/wiped-values.js";
import { asRefusal, toRefusal } from "../refusals.js";
import type { Run } from "../run.js";
import { directivesOf, type Directives } from "./annotations.js";
import { normalize } from "./normalize.js";
import { inBatches, refuseCycle, type Ordered } from "./order.js";
import { plainCopy, requireList } from "./plain-data.js";
import { kindDefinedBy, kindKey, resolveScopes } from "./scopes.js";

export interface Desired extends Ordered, Omit<Directives, "dependsOn"> {
  object: KubeObject;
  /** `file:line`, for an object that was read. */
  origin: string | undefined;
  /** Covers every input that decides what is written, except the values of Secrets. */
  digest: string;
  /** Where the values of Secrets are. A digest of them would let its reader try guesses. */
  secretPaths: FieldPath[];
  missingValues: string[];
  served: boolean;
}

interface Read {
  object: KubeObject;
  origin: string | undefined;
  directives: Directives;
  missingValues: string[];
}

/** Returns copies with their namespace and `labels`, in order of applying. Rejects with all problems. */
export async function toDesired(
  run: Run,
  inputs: readonly object[],
  { namespace, labels }: { namespace: string; labels?: Labels },
): Promise<Desired[]> {
  requireList(inputs);
  const problems: (ObjectProblem & { reason: ErrorCode })[] = [];
  const complain = (error: KeelsonError, origin?: string, ref?: ObjectRef): void =>
    void problems.push({ ...toRefusal(error), origin, ref });

  const read = inputs.flatMap((input, index): Read[] => {
    const origin = originOf(input);
    let object: KubeObject | undefined;
    try {
      object = copyOf(input, run.client.scheme);
      const missingValues = isSecret(object) ? keysWithoutValue(input) : [];
      normalize(object);
      return [{ object, origin, directives: directivesOf(object), missingValues }];
    } catch (error) {
      complain(asRefusal(error), origin ?? `object ${index + 1}`, object && refOf(object));
      return [];
    }
  });

  const scopes = await resolveScopes(
    run,
    read.map(({ object }) => object),
  );
  const byId = new Map<string, Desired>();
  for (const { object, origin, directives, missingValues } of read) {
    const scope = scopes.get(kindKey(object));
    if (scope === undefined || scope instanceof KeelsonError) {
      if (scope) complain(scope, origin, refOf(object));
      continue;
    }
    if (scope.namespaced) object.metadata.namespace ||= namespace;
    else delete object.metadata.namespace;
    if (labels) Object.assign((object.metadata.labels ??= {}), labels);

    const ref = refOf(object);
    const id = idOf(ref);
    const twin = byId.get(id);
    if (twin) {
      const message = twin.origin ? `declared twice, first at ${twin.origin}` : "declared twice";
      complain(new KeelsonError("InvalidInput", message), origin, ref);
    }
    const defines = kindDefinedBy(object);
    const secretPaths = isSecret(ref) || isCustom(ref) ? secretValuePaths(object) : [];
    const { served } = scope;
    byId.set(id, {
      id,
      ref,
      object,
      origin,
      defines,
      served,
      digest: "",
      secretPaths,
      missingValues,
      ...directives,
    });
  }

  if (problems.length === 0) {
    for (const { dependsOn, origin, ref } of byId.values()) {
      for (const id of dependsOn.filter((id) => !byId.has(id))) {
        const message = `depends on ${id.replace("//", "/")}, which is not in the input`;
        complain(new KeelsonError("InvalidInput", message), origin, ref);
      }
    }
  }
  const heading = `the input has ${count(problems.length, "problem")}; nothing was changed`;
  entriesOrThrow(failures(run, problems, heading, problems[0]?.reason));

  for (const desired of byId.values()) {
    byId.get(scaleTargetOf(desired.object) ?? "")?.ignore.push(replicasPath);
  }
  for (const desired of byId.values()) {
    const object = withoutSecretValues(desired.object, desired.secretPaths);
    const content = stringifyJson([run.owner.field, desired.ignore, object]);
    desired.digest = hash("sha256", content, "base64url").slice(0, 16);
  }
  return inBatches([...byId.values()], refuseCycle).flat();
}

function copyOf(input: object, scheme: Scheme): KubeObject {
  const invalid = (message: string): KeelsonError => new KeelsonError("InvalidInput", message);
  if (!isFields(input)) throw invalid("not a Kubernetes object");
  const object = Object.assign(plainCopy(input) as KubeObject, scheme.kindOf(input));
  if (typeof object.apiVersion !== "string") throw invalid("apiVersion must be a string");

  const name = fieldAt(object, "metadata", "name");
  if (typeof name !== "string" || /^\.{0,2}$|[/%]/.test(name)) {
    throw invalid(`the ${object.kind} needs a metadata.name that is a string with no / or %`);
  }
  const namespace = fieldAt(object, "metadata", "namespace") ?? "";
  if (typeof namespace !== "string" || (namespace !== "" && !isDnsLabel(namespace))) {
    throw invalid(`metadata.namespace of ${object.kind} ${name} is not a valid namespace name`);
  }
  return object;
}
