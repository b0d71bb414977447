// Walks one object, and fills in its variables.
import { KeelsonError } from "../objects/errors.js";
import { describePath, fieldAt, maxNesting } from "../objects/field-path.js";
import { refOf, subjectOf } from "../objects/identity.js";
import { lastAppliedAnnotation } from "../objects/kinds.js";
import type { Fields, KubeObject } from "../objects/kube-object.js";
import { originOf, sensitiveOf } from "../objects/origin.js";
import { formatSize, MiB } from "../objects/size.js";
import { readTyped } from "./typed-variables.js";

/** The text for each variable's name. */
export type Variables = Readonly<Record<string, string>>;

export interface FillOptions {
  /** The objects came out of a Secret, so no message may quote them. */
  secret?: boolean;
  /**
   * Values that the user did not give. They reach neither the spec of a Manifest or Fleet, nor a
   * ConfigMap or Secret that holds manifests: there they would mean the wrong cluster.
   */
  implied?: Variables;
  /** A string may be YAML that is parsed later, so a typed variable within it is only checked. */
  mayBeUnparsed?: boolean;
}

/** How every variable starts. */
export const opening = "${keelson.";

/** Without its name and closing brace, a placeholder is malformed. */
const placeholder = /(\$?)\$\{keelson\.(?:([^{}]*)\})?/g;

const typedAlone = /^\$\{keelson\.([^{}]*:[^{}:]*)\}$/;

/** The most text that variables may put into one set, so that a small source stays small. */
export const maxInserted = 64 * MiB;

/** Whether this field of an object is a map of base64 values. */
export function holdsBase64({ kind }: Fields, field: string): boolean {
  return kind === "Secret" ? field === "data" : kind === "ConfigMap" && field === "binaryData";
}

function hasOwnVariables(object: unknown): boolean {
  const apiVersion = fieldAt(object, "apiVersion");
  const isOurs = typeof apiVersion === "string" && apiVersion.startsWith("keelson.dev/");
  return isOurs && ["Manifest", "Fleet"].includes(fieldAt<string>(object, "kind") ?? "");
}

export class Filler {
  readonly #path: string[] = [];
  readonly #all: Variables;
  readonly #hasOwnVariables: boolean;

  constructor(
    private readonly object: Fields,
    private readonly values: Variables | undefined,
    private readonly options: FillOptions,
    private readonly budget: { characters: number; values: number },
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
      if (base64 && !this.#inOwnSpec) return this.#base64(value);
      const [, written] = typedAlone.exec(value) ?? [];
      if (written === undefined) return this.#text(value, secret, "is part of a longer string");
      const found = this.#lookUp(written, value, secret);
      return found ? found.value : value;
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
      const name = this.#text(key, hidden, "is in a key");
      const isEncoded = base64 || (holdsBase64(fields, key) && typeof child !== "string");
      const filled = this.#value(child, hidden, isEncoded);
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
    const where = "is in a base64 value";
    // Written there unencoded, it would reach the server as it is.
    if (typedAlone.test(encoded)) this.#text(encoded, true, where);
    if (!bytes.includes(opening)) return encoded;
    const filled = this.#text(bytes, true, where, (value) => Buffer.from(value).toString("latin1"));
    return Buffer.from(filled, "latin1").toString("base64");
  }

  /** `where` says why no variable can have a type here. */
  #text(text: string, secret: boolean, where: string, encode = (it: string): string => it): string {
    if (!text.includes(opening)) return text;
    return text.replace(placeholder, (whole, escape: string, written: string | undefined) => {
      if (escape) return whole.slice(1);
      const found = this.#lookUp(written, text, secret);
      if (!found) return whole;
      if (found.name === written) return encode(found.value as string);
      if (this.options.mayBeUnparsed) return whole;
      const advice = "make it the whole value, or remove the type";
      throw this.#inputError(`the variable ${found.name} has a type, but ${where}; ${advice}`);
    });
  }

  /** `written` is `NAME` or `NAME:TYPE`, within `text`. Undefined if it stays as it is. */
  #lookUp(
    written: string | undefined,
    text: string,
    secret: boolean,
  ): { name: string; value: unknown } | undefined {
    const values = this.#inOwnSpec ? (this.values ?? {}) : this.#all;
    const isDefined = (name: string): boolean => Object.hasOwn(values, name);
    const name = written && !isDefined(written) ? written.replace(/:[^:]*$/, "") : written;
    if (name === undefined || !isDefined(name)) {
      if (this.#inOwnSpec) return undefined;
      const isSecret = secret || sensitiveOf([this.object]).includes(text);
      throw this.#inputError(whyUnfilled(name, values, isSecret));
    }
    const value = values[name] ?? "";
    if ((this.budget.characters -= value.length) < 0) {
      throw this.#inputError(
        `variables add more than the limit of ${formatSize(maxInserted)} of text`,
      );
    }
    if (name === written) return { name, value };
    const room = { levels: maxNesting - this.#path.length, budget: this.budget };
    const typed = readTyped(value, written?.slice(name.length + 1) ?? "", room);
    if ("value" in typed) return { name, ...typed };
    throw this.#inputError(`the variable ${name} ${typed.problem}`);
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
  return second === "managedFields" || third === lastAppliedAnnotation;
}

function whyUnfilled(name: string | undefined, values: Variables, secret: boolean): string {
  const escape = "or write $${ to keep the text";
  if (name === undefined) return `a variable has no closing brace; add it, ${escape}`;
  // In a Secret, what looks like a name is part of a value.
  const what = secret ? "a variable" : `\${keelson.${name.slice(0, 100)}}`;
  const defined = Object.keys(values).sort().slice(0, 20).join(", ") || "none";
  return `${what} is not defined (defined: ${defined}); define it, ${escape}`;
}
