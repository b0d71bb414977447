// Substitutes `${keelson.NAME}` variables in objects.
import { KeelsonError } from "../objects/errors.js";
import { describePath, fieldAt, maxNesting } from "../objects/field-path.js";
import { refOf, subjectOf } from "../objects/identity.js";
import { isFields, type Fields, type KubeObject } from "../objects/kube-object.js";
import { copyOrigin, isFilled, markFilled, originOf } from "../objects/origin.js";
import { formatSize, MiB } from "../objects/size.js";

/** The text for each variable's name. */
export type Variables = Readonly<Record<string, string>>;

interface FillOptions {
  /** The objects came out of a Secret, so no message may quote them. */
  secret?: boolean;
  /**
   * Values that the user did not give. They reach neither the spec of a Manifest or Fleet, nor a
   * ConfigMap or Secret that holds manifests: there they would mean the wrong cluster.
   */
  implied?: Variables;
}

/** How every variable starts. */
const opening = "${keelson.";

/** The opening in base64, at each of the three offsets that it can have; or a break within it. */
const encodedOpening = /JHtrZWVsc29u|R7a2VlbHNvbi|ke2tlZWxzb24u|\\[rn]/;
const mayHoldBase64 = /"kind":"Secret"|"binaryData":/;

/** Without its name and closing brace, a placeholder is malformed. */
const placeholder = /(\$?)\$\{keelson\.(?:([^{}]*)\})?/g;

/** The most text that variables may put into one set, so that a small source stays small. */
const maxInserted = 64 * MiB;

/**
 * Replaces `${keelson.NAME}` in the keys and strings of objects, and within a Secret's base64;
 * `$${keelson.NAME}` stands for that text itself. A variable that is not defined is an error. A
 * value stays text and is never searched, by this call or a later one on its result.
 *
 * The controller fills the spec of a Manifest or Fleet. So there a name that is not defined stays,
 * and without `values` the whole spec stays as written.
 *
 * A part with no variable is shared with the input, and each object keeps its origin.
 */
export function substitute<T extends object>(
  objects: readonly T[],
  values: Variables | undefined,
  { secret = false, implied }: FillOptions = {},
): T[] {
  requireText(values);
  const budget = { characters: maxInserted };
  return objects.map((object) => {
    if (!isFields(object) || isFilled(object) || !mentionsVariable(object)) return object;
    const options = { secret, implied: implied && !holdsManifests(object) ? implied : undefined };
    const filler = new Filler(object, values, options, budget);
    const copy = Object.setPrototypeOf(filler.fill(), Object.getPrototypeOf(object) as object) as T;
    copyOrigin(object, copy);
    markFilled(copy);
    return copy;
  });
}

/** The text that `substitute` turns into this one. */
export function escapeVariables(text: string): string {
  return text.replaceAll(opening, () => `$${opening}`);
}

/** Whether this field of an object is a map of base64 values. */
function holdsBase64({ kind }: Fields, field: string): boolean {
  return kind === "Secret" ? field === "data" : kind === "ConfigMap" && field === "binaryData";
}

/**
 * False if an object is sure to hold no variable. Every object of every run passes through here, and
 * serialising is faster than walking.
 */
function mentionsVariable(object: Fields): boolean {
  try {
    const json = JSON.stringify(object);
    return json.includes(opening) || (mayHoldBase64.test(json) && encodedOpening.test(json));
  } catch {
    // The object is circular, nested too deep or holds a bigint. The walk handles each.
    return true;
  }
}

function hasOwnVariables(object: unknown): boolean {
  const isOurs = String(fieldAt<string>(object, "apiVersion")).startsWith("keelson.dev/");
  return isOurs && ["Manifest", "Fleet"].includes(fieldAt<string>(object, "kind") ?? "");
}

/** Whether a ConfigMap or Secret holds manifests, as the source of a Manifest or Fleet does. */
function holdsManifests(object: Fields): boolean {
  if (object.kind !== "ConfigMap" && object.kind !== "Secret") return false;
  return ["data", "stringData", "binaryData"].some((field) =>
    Object.values(fieldAt<Fields>(object, field) ?? {}).some((value) => {
      const text = Buffer.from(String(value), holdsBase64(object, field) ? "base64" : "utf8");
      return text.includes("apiVersion") && text.includes("metadata");
    }),
  );
}

/** A number would be written as JavaScript prints it, and `undefined` as that word. */
function requireText(values: Variables | undefined): void {
  for (const [name, value] of Object.entries(values ?? {})) {
    if (typeof value !== "string") {
      throw new KeelsonError("InvalidInput", `the value of the variable ${name} is not a string`);
    }
  }
}

class Filler {
  readonly #path: string[] = [];
  readonly #all: Variables;
  readonly #hasOwnVariables: boolean;

  constructor(
    private readonly object: Fields,
    private readonly values: Variables | undefined,
    private readonly options: FillOptions,
    private readonly budget: { characters: number },
  ) {
    this.#all = { ...options.implied, ...values };
    this.#hasOwnVariables = hasOwnVariables(object);
  }

  fill(): Fields {
    return { ...(this.#value(this.object, this.options.secret ?? false, false) as Fields) };
  }

  get #inOwnSpec(): boolean {
    return this.#hasOwnVariables && this.#path[0] === "spec";
  }

  #value(value: unknown, secret: boolean, base64: boolean): unknown {
    if (isNeverSent(this.#path) || (this.#inOwnSpec && !this.values)) return value;
    if (typeof value === "string") {
      return base64 && !this.#inOwnSpec ? this.#base64(value) : this.#text(value, secret);
    }
    if (typeof value !== "object" || value === null) return value;
    if (this.#path.length > maxNesting) {
      this.#path.length = 0;
      throw this.#inputError(`nested deeper than ${maxNesting} levels, or circular`);
    }
    const fields = value as Fields;
    const hidden = secret || fields.kind === "Secret";
    let changed = false;
    const entries = Object.entries(fields).map(([key, child]) => {
      this.#path.push(key);
      const name = this.#text(key, hidden);
      const filled = this.#value(child, hidden, base64 || holdsBase64(fields, key));
      this.#path.pop();
      changed ||= name !== key || !Object.is(filled, child);
      return [name, filled] as const;
    });
    if (!changed) return value;
    if (Array.isArray(value)) return entries.map(([, item]) => item);
    const result = Object.fromEntries(entries);
    if (Object.keys(result).length === entries.length) return result;
    throw this.#inputError("two keys are the same once variables are filled in");
  }

  /** Read as Latin-1, bytes that are not text come through unchanged. */
  #base64(encoded: string): string {
    const bytes = Buffer.from(encoded, "base64").toString("latin1");
    if (!bytes.includes(opening)) return encoded;
    const filled = this.#text(bytes, true, (value) => Buffer.from(value).toString("latin1"));
    return Buffer.from(filled, "latin1").toString("base64");
  }

  #text(text: string, secret: boolean, encode = (value: string): string => value): string {
    if (!text.includes(opening)) return text;
    const values = this.#inOwnSpec ? (this.values ?? {}) : this.#all;
    return text.replace(placeholder, (whole, escape: string, name: string | undefined) => {
      if (escape) return whole.slice(1);
      const value = name !== undefined && Object.hasOwn(values, name) ? values[name] : undefined;
      if (value === undefined) {
        if (this.#inOwnSpec) return whole;
        throw this.#inputError(whyUnfilled(name, values, secret));
      }
      if ((this.budget.characters -= value.length) < 0) {
        throw this.#inputError(
          `variables add more than the limit of ${formatSize(maxInserted)} of text`,
        );
      }
      return encode(value);
    });
  }

  #inputError(why: string): KeelsonError {
    const { object } = this;
    const isNamed = object.kind && fieldAt(object, "metadata", "name");
    const ref = isNamed ? refOf(object as KubeObject) : undefined;
    const place = [originOf(object), ref && subjectOf(ref), describePath(this.#path), why];
    return new KeelsonError("InvalidInput", place.filter(Boolean).join(": "), { object: ref });
  }
}

/** An exported object repeats its variables in parts that are dropped before it is applied. */
function isNeverSent([first, second, third]: readonly string[]): boolean {
  if (first !== "metadata") return first === "status";
  return second === "managedFields" || third === "kubectl.kubernetes.io/last-applied-configuration";
}

function whyUnfilled(name: string | undefined, values: Variables, secret: boolean): string {
  const escape = "or write $${ to keep the text";
  if (name === undefined) return `a variable has no closing brace; add it, ${escape}`;
  // In a Secret, what looks like a name is part of a value.
  const what = secret ? "a variable" : `\${keelson.${name.slice(0, 100)}}`;
  const defined = Object.keys(values).sort().slice(0, 20).join(", ") || "none";
  return `${what} is not defined (defined: ${defined}); define it, ${escape}`;
}
