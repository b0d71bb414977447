// What is read of a zod schema. It may come from the user's own copy of zod 4, of any version, so
// only its definition and its own methods are used.
import type { Fields } from "../../objects/kube-object.js";

export interface ZodNode {
  _zod: {
    def: Definition;
    /** The schema that this one was derived from, as by `.meta()`. */
    parent?: ZodNode;
    /** Set if the field may be absent. */
    optin?: string;
    values?: Set<unknown>;
    pattern?: RegExp;
  };
  meta(): Fields | undefined;
  safeParse(value: unknown): { success: boolean; data?: unknown };
}

/** Each type has only some of these. A format, such as `z.int()`, is its own first check. */
interface Definition extends Partial<Check> {
  type: string;
  checks?: { _zod: { def: Check } }[];
  coerce?: boolean;
  innerType: ZodNode;
  defaultValue: unknown;
  getter(): ZodNode;
  element: ZodNode;
  shape: Record<string, ZodNode>;
  catchall?: ZodNode;
  keyType: ZodNode;
  valueType: ZodNode;
  partial?: boolean;
  mode?: string;
  options: ZodNode[];
  entries?: Fields;
}

/** Each `check` has only some of these. */
export interface Check {
  check: string;
  value: number;
  inclusive: boolean;
  minimum: number;
  maximum: number;
  length: number;
  format: string;
  pattern?: RegExp;
  local?: boolean;
  precision?: number | null;
  hostname?: RegExp;
  protocol?: RegExp;
  normalize?: boolean;
}

/** Says why a schema has no equal in a CRD. Whoever knows the field's name adds it. */
export class Inexpressible extends Error {}

export const useCel = 'write a CEL rule, with .meta({ "x-kubernetes-validations": [{ rule }] })';

export function isZodNode(value: unknown): value is ZodNode {
  const node = value as Partial<ZodNode> | null | undefined;
  return node?._zod !== undefined && typeof node.meta === "function";
}

export function checksOf({ _zod: { def } }: ZodNode): Check[] {
  const added = (def.checks ?? []).map((it) => it._zod.def);
  // These two only carry what `meta()` returns.
  return [...(def.check ? [def as Check] : []), ...added].filter(
    ({ check }) => check !== "describe" && check !== "meta",
  );
}
