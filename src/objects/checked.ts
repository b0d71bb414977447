// Has the compiler check an object that is to be written against the type of its kind.
import type { ObjectOf } from "./scheme.js";

/**
 * An object, or a list of objects, in which the compiler rejects an unknown field and a value of
 * the wrong JSON type, at any depth. Any field may be left out or be null. Of an object whose kind
 * the compiler does not know, it checks the metadata.
 *
 * @remarks
 * Give it a type parameter that is inferred from the objects. It then works in an argument, and in
 * what a callback returns or resolves to. `Type` is for a part or a patch, which names no kind.
 * @example `function deploy<const T extends readonly object[]>(objects: Checked<T>): void;`
 */
export type Checked<Given, Type = never> = [Given] extends [unknown]
  ? Verdict<Given, [Type] extends [never] ? ByKind<Given> : Expected<Given, Type, false>>
  : // Never taken, but this is where Given is inferred.
    Given;

/** The body of a request. A subresource other than `status` has a kind of its own, and is not checked. */
export type CheckedBody<Given, Subresource, Type = never> = Checked<
  Given,
  string extends Subresource ? Type : Subresource extends "status" ? Type : unknown
>;

/**
 * A conditional type that cannot be decided, as in a caller's generic function, accepts nothing.
 * An index that cannot be decided counts as `string`, so such a caller passes unchecked.
 */
type Verdict<Given, Wanted> = (Record<string, Given> & { misfit: Wanted })[[Given] extends [Wanted]
  ? string
  : "misfit"];

/** Lists go to sets and to the manager, which fill variables. */
type ByKind<Given, Fills = false> = Given extends readonly unknown[]
  ? { [Index in keyof Given]: ByKind<Given[Index], true> }
  : Expected<Given, TypeOf<Given>, Fills>;

/** With an apiVersion that may be any, the kind's name does not tell a built-in kind. */
type TypeOf<Given> = Given extends { apiVersion: infer Version }
  ? ObjectOf<string extends Version ? Omit<Given, "kind"> : Given>
  : ObjectOf<Given>;

/** `Given`, but for each mistake, where it has what the compiler is to ask for in its message. */
type Expected<Given, Type, Fills> = unknown extends Type | Given
  ? Given
  : Given extends null | undefined | { toJSON(): unknown } | ((...args: never[]) => unknown)
    ? Given
    : Given extends readonly unknown[]
      ? [ItemOf<Type>] extends [never]
        ? Type
        : { [Index in keyof Given]: Expected<Given[Index], ItemOf<Type>, Fills> }
      : Given extends Scalar
        ? Given extends ScalarsFor<Type> | (Fills extends true ? MayHoldVariable<Given> : never)
          ? Given
          : Type
        : [Exclude<Type, NoMap>] extends [never]
          ? Type
          : { [Key in keyof Given]: ExpectedField<Given[Key], Exclude<Type, NoMap>, Key, Fills> };

/** The keys that start with `$` are the directives of a strategic merge patch. */
type ExpectedField<Given, Type, Key, Fills> = string extends Key
  ? Given
  : Key extends symbol | "~type" | `$${string}`
    ? Given
    : [FieldOf<Type, Key>] extends [never]
      ? Given extends undefined | ((...args: never[]) => unknown)
        ? Given
        : `unknown field ${Key & (string | number)}`
      : Expected<Given, FieldOf<Type, Key>, Fills>;

type Scalar = string | number | bigint | boolean;
type NoMap = Scalar | null | undefined | readonly unknown[];

type ItemOf<Type> = Type extends readonly (infer Item)[] ? Item : never;

/** The type `object` names no field, and admits all. */
type FieldOf<Type, Key> = Type extends unknown
  ? Key extends keyof Type
    ? Required<Type>[Key]
    : [keyof Type] extends [never]
      ? unknown
      : never
  : never;

/** Enums are left to the server, since the compiler forgets the literals of most objects. */
type ScalarsFor<Type> = Type extends string
  ? string | ("~quantity" extends keyof Type ? number : never)
  : Type extends number | bigint
    ? number | bigint
    : Type extends boolean
      ? boolean
      : never;

type MayHoldVariable<Given> = string extends Given ? string : `${string}\${keelson.${string}`;

/**
 * Any object. As a constraint in place of `object`, it keeps the literals by which {@link Checked}
 * tells the kind where `const` does not, as in the result of `map`.
 */
export type AnyObject = object | { apiVersion: "v1"; kind: "Pod" };

/**
 * What a callback returns: a `Spec`, or a promise of one, whose `objects` are {@link Checked}.
 * `Result` is inferred from all its return statements at once, and `Later` from what it resolves to.
 */
export type CheckedResult<Result, Later, Spec> = [Result] extends [unknown]
  ? | Promise<Later & NoInfer<Spec & WithObjects<Later, Spec>>>
    | NoInfer<Spec & WithObjects<Result, Spec>>
  : Result;

type WithObjects<Given, Spec> = Given extends { objects: infer Objects }
  ? { objects: Objects extends readonly object[] ? Checked<Objects> : Objects } & {
      [Key in Exclude<keyof Given, keyof Spec | symbol>]?: `unknown field ${Key & string}`;
    }
  : object;
