// Answers one AdmissionReview: runs a handler, and turns what it did into a verdict and a patch.
import { inspect } from "node:util";
import { secretsIn } from "../../masking/embedded-secrets.js";
import { maskerOf } from "../../masking/text-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { jsonPatch } from "../../objects/json-patch.js";
import { parseJson, stringifyJson, tryParseJson } from "../../objects/json.js";
import { isFields, type Fields, type ObjectHead } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import type { AdmissionRequest, AdmissionWebhook, Phase } from "./webhook.js";

/** The `request` of an AdmissionReview. */
interface ReviewRequest {
  uid: string;
  operation: AdmissionRequest<unknown>["operation"];
  /** For a deletion, the stored object. */
  object: ObjectHead;
  oldObject?: ObjectHead | null;
  userInfo?: Partial<AdmissionRequest<unknown>["user"]>;
  dryRun?: boolean;
}

interface ReviewResult {
  /** The `response` of an AdmissionReview, without its `uid`. */
  response: Fields;
  /** Why the handler gave no verdict. It holds no value of a Secret. */
  error?: KeelsonError;
}

const reviewKind = { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview" };

/** Undefined if the body is no AdmissionReview of an object. */
export function parseReview(body: Buffer): ReviewRequest | undefined {
  const review = tryParseJson(body.toString());
  const request = fieldAt<Fields>(review, "request");
  const object = request?.object ?? request?.oldObject;
  const {
    name = "",
    generateName = "",
    namespace = "",
  } = fieldAt<Fields>(object, "metadata") ?? {};
  const type = [fieldAt(object, "apiVersion"), fieldAt(object, "kind")];
  const texts = [request?.uid, request?.operation, ...type, name, generateName, namespace];
  const isReview =
    fieldAt(review, "apiVersion") === reviewKind.apiVersion &&
    isFields(fieldAt(object, "metadata")) &&
    texts.every((it) => typeof it === "string");
  return isReview ? ({ ...request, object } as ReviewRequest) : undefined;
}

export function printReview({ uid }: ReviewRequest, response: Fields): string {
  return JSON.stringify({ ...reviewKind, response: { uid, ...response } });
}

/** Never rejects. A failure is a denial and no HTTP error, which `failurePolicy` could ignore. */
export async function review(
  webhook: AdmissionWebhook,
  phase: Phase,
  request: ReviewRequest,
  signal: AbortSignal,
): Promise<ReviewResult> {
  const { operation, userInfo, dryRun = false } = request;
  const warnings: string[] = [];
  let object: ObjectHead | undefined;
  const secrets = (): string[] => secretsIn([request.object, request.oldObject, object]);
  try {
    requireKind(webhook, request.object);
    object = structuredClone(request.object);
    const result: unknown = await webhook.options[phase]?.(object, {
      operation,
      oldObject: structuredClone(request.oldObject ?? undefined),
      user: { username: "", groups: [], ...userInfo },
      dryRun,
      signal,
      warn: (message) => void warnings.push(String(message)),
    });
    const denial = phase === "validate" ? denialIn(result) : undefined;
    const patch = phase === "mutate" ? patchFields(request.object, object, result) : {};
    // Clients print these texts, and the API server's audit log keeps them.
    const mask = maskerOf(denial || warnings.length > 0 ? secrets() : []);
    const status = denial && { code: 403, reason: "Forbidden", message: mask(denial) };
    return { response: { allowed: !denial, status, warnings: warnings.map(mask), ...patch } };
  } catch (cause) {
    const error = failureOf(webhook, request, cause, mayHoldSecrets(request.object, secrets));
    // The error may tell of things that whoever asks may not read.
    return { response: failedWith("the webhook failed; its log has the cause"), error };
  }
}

export function failedWith(message: string): Fields {
  return { allowed: false, status: { code: 500, reason: "InternalError", message } };
}

/** A mistake of the webhook's author. Its message quotes no data. */
class Misuse extends KeelsonError {
  constructor(message: string) {
    super("InvalidInput", message);
  }
}

function requireKind({ kind }: AdmissionWebhook, object: ObjectHead): void {
  if (object.apiVersion === kind.apiVersion && object.kind === kind.kind) return;
  throw new Misuse(
    `it takes ${kind.kind} of ${kind.apiVersion}; correct its resource or its configuration`,
  );
}

/** `false` or an empty text could mean either verdict, so neither admits. */
function denialIn(result: unknown): string | undefined {
  if (result === undefined || (typeof result === "string" && result !== "")) return result;
  throw new Misuse("validate must return a message to deny, or undefined to admit");
}

function patchFields(before: ObjectHead, after: ObjectHead, returned: unknown): Fields {
  if (
    returned !== after &&
    fieldAt(returned, "kind") === before.kind &&
    fieldAt(returned, "metadata")
  ) {
    throw new Misuse("mutate must change the object in place, not return another");
  }
  if (typeof returned === "string") throw new Misuse("mutate cannot deny; that is for validate");
  // As JSON, a field that is undefined is absent, and a Date is text.
  const operations = jsonPatch(before, parseJson(stringifyJson(after)));
  if (operations.length === 0) return {};
  return {
    patchType: "JSONPatch",
    patch: Buffer.from(stringifyJson(operations)).toString("base64"),
  };
}

function mayHoldSecrets(object: ObjectHead, secrets: () => string[]): boolean {
  try {
    return object.kind === "Secret" || secrets().length > 0;
  } catch {
    // The object is nested too deeply to search, or the handler has made a cycle of it.
    return true;
  }
}

/** An error can quote a part of a value, as JSON.parse's does, and no mask would find that. */
function failureOf(
  { name }: AdmissionWebhook,
  { operation, object }: ReviewRequest,
  cause: unknown,
  isSecret: boolean,
): KeelsonError {
  const ref = refOf({ ...object, metadata: { ...object.metadata, name: nameOf(object) } });
  const what = `the webhook ${name} failed on ${printable(`${operation} of ${subjectOf(ref)}`)}`;
  if (!isSecret || cause instanceof Misuse) {
    const text = cause instanceof Error ? cause.message : inspect(cause);
    return new KeelsonError("Unavailable", `${what}: ${text}`, { object: ref, cause });
  }
  const type = cause instanceof Error ? cause.name : "error";
  const message = `${what}: the text of its ${type} is withheld, since it may quote a Secret`;
  const error = new KeelsonError("Unavailable", message, { object: ref });
  const stack = (cause instanceof Error && cause.stack?.replace(cause.message, "")) || "";
  error.stack = [`${error.name}: ${message}`, ...(stack.match(/^ {4}at .*/gm) ?? [])].join("\n");
  return error;
}

/** With `generateName`, an object has no name until it has been mutated. */
function nameOf({ metadata }: ObjectHead): string {
  return metadata.name || (metadata.generateName ?? "");
}
