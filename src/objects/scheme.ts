// Maps kinds to API versions and TypeScript types, like runtime.Scheme.
import { builtInApiVersions, type BuiltInKinds } from "./built-in-kinds.js";
import { KeelsonError } from "./errors.js";
import type { KubeObject, ObjectHead } from "./kube-object.js";

/** A kind that carries its TypeScript type. {@link Scheme.register} makes one. */
export interface Kind<T = KubeObject> {
  /** `group/version`. */
  readonly apiVersion: string;
  /** The kind's name. */
  readonly kind: string;
  /** Never set: it only carries the type. */
  readonly "~type"?: T;
}

/** A kind: by a name that the scheme knows, as a {@link Kind}, or as any object or reference of it. */
export type KindRef = string | { readonly apiVersion?: string; readonly kind: string };

/** The type of the objects of a kind: the registered one, a built-in one, or {@link KubeObject}. */
export type ObjectOf<K> = K extends keyof BuiltInKinds
  ? BuiltInKinds[K] & ObjectHead
  : "~type" extends keyof { [Key in keyof K as string extends Key ? never : Key]: 0 }
    ? NonNullable<K["~type" & keyof K]> & ObjectHead & Pick<K, "~type" & keyof K>
    : K extends { kind: infer Name extends keyof BuiltInKinds }
      ? // Another group's kind may bear a built-in kind's name, as Knative's Service does.
        [
          K["apiVersion" & keyof K] & BuiltInKinds[Name]["apiVersion"] & string,
          "apiVersion",
        ] extends [never, keyof K]
        ? KubeObject
        : BuiltInKinds[Name] & ObjectHead
      : KubeObject;

/**
 * Maps kinds to TypeScript types, and supplies the apiVersion and kind that an object leaves out.
 * The name of one of the {@link BuiltInKinds} always means that kind, as it does to the compiler.
 */
export class Scheme {
  readonly #apiVersions = new Map<string, Set<string>>();
  readonly #classes = new Map<unknown, Kind<unknown>>();

  /**
   * Adds a kind. Pass the result wherever a kind is asked for, and the objects are typed.
   *
   * @param type - A class whose instances are of this kind, so that they need not say so.
   * @example `const Widget = scheme.register<Widget>("example.com/v1", "Widget");`
   */
  register<T extends object = KubeObject>(
    apiVersion: string,
    kind: string,
    type?: abstract new (...args: never[]) => T,
  ): Kind<T & ObjectHead> {
    this.#apiVersions.set(kind, (this.#apiVersions.get(kind) ?? new Set<string>()).add(apiVersion));
    if (type) this.#classes.set(type, { apiVersion, kind });
    return { apiVersion, kind };
  }

  /** The apiVersion and kind of an object, a reference or a kind's name. Throws `UnknownKind`. */
  kindOf(subject: string | object): Kind {
    const stated: Partial<Kind<unknown>> =
      typeof subject === "string" ? { kind: subject } : subject;
    const byClass = this.#classes.get(subject.constructor);
    const kind = stated.kind || byClass?.kind;
    if (typeof kind !== "string") {
      throw new KeelsonError(
        "UnknownKind",
        "cannot tell the object's kind: set its apiVersion and kind, or register its class with the scheme",
      );
    }
    return {
      apiVersion: stated.apiVersion || byClass?.apiVersion || this.#soleVersion(kind),
      kind,
    };
  }

  #soleVersion(kind: string): string {
    if (Object.hasOwn(builtInApiVersions, kind))
      return builtInApiVersions[kind as keyof BuiltInKinds];
    const [first, ...others] = this.#apiVersions.get(kind) ?? [];
    if (first !== undefined && others.length === 0) return first;
    const advice = first
      ? `it is registered as ${[first, ...others].join(" and ")}, so set one`
      : "set it, or register the kind with the scheme";
    throw new KeelsonError("UnknownKind", `cannot tell the apiVersion of ${kind}: ${advice}`);
  }
}
