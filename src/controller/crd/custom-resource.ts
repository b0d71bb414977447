// Defines a kind by one zod schema, which gives both its TypeScript type and its CRD.
import { invalidInput } from "../../objects/errors.js";
import {
  isFields,
  type Fields,
  type KubeObject,
  type ObjectHead,
} from "../../objects/kube-object.js";
import { defined } from "../../objects/merge-patch.js";
import type { Kind } from "../../objects/scheme.js";
import type { StatusCondition } from "../../runtime/conditions.js";
import { statusSchema } from "../status/status-schema.js";
import type { State } from "../status/status.js";
import { definitionOf, type DefinitionOptions } from "./definition.js";
import { structuralSchemaOf } from "./structural-schema.js";

/** What {@link customResource} adds to a status. */
export interface StandardStatus {
  /** The state in one word, as a `Reconciler` writes it. */
  state?: State;
  /** The generation that the status is about. It is -1 until a controller sets it. */
  observedGeneration?: number;
  /** The name of the set, as a `Reconciler` writes it. */
  setName?: string;
  /** The conditions, of which `Ready` says whether the resource is healthy. */
  conditions?: StatusCondition[];
}

/** A {@link Kind} that has its definition. Spreading it gives only `apiVersion` and `kind`. */
export class CustomResource<T> implements Kind<T> {
  /** Never set: it only carries the type. */
  declare readonly "~type"?: T;
  /** `group/version`. */
  readonly apiVersion: string;
  /** The kind's name. */
  readonly kind: string;
  readonly #crd: KubeObject;

  /** @internal */
  constructor(options: DefinitionOptions, schema: Fields) {
    this.apiVersion = `${options.group}/${options.version}`;
    this.kind = options.kind;
    this.#crd = structuredClone(definitionOf(options, schema));
  }

  /** The CustomResourceDefinition, to apply like any object. */
  get crd(): KubeObject {
    return this.#crd;
  }
}

/**
 * Defines a kind by a `z.object({ spec, status })` of zod 4. Throws `InvalidInput`, with the
 * field's name, for whatever the API server could not check.
 */
export function customResource<T extends object>(
  options: DefinitionOptions & { schema: { _zod: { output: T } } },
): CustomResource<
  ObjectHead &
    ("status" extends keyof T
      ? Omit<T, "status"> & {
          status?: StandardStatus &
            ([NonNullable<T["status"]>] extends [Record<string, never>]
              ? unknown
              : Partial<NonNullable<T["status"]>>);
        }
      : T)
> {
  const { kind } = options;
  const root = structuralSchemaOf(options.schema, kind);
  const properties = propertiesOf(root, kind, ["apiVersion", "kind", "metadata"]);
  if (!isFields(properties.status)) return new CustomResource(options, root);
  return new CustomResource(
    options,
    defined({
      ...root,
      properties: { ...properties, status: withStandardFields(properties.status, kind) },
      required: nonEmpty((root.required as string[] | undefined)?.filter((it) => it !== "status")),
    }),
  );
}

/** A status starts empty and is filled in field by field, so none of its fields is required. */
function withStandardFields(status: Fields, kind: string): Fields {
  const standard = structuralSchemaOf(statusSchema, kind).properties as Fields;
  const own = propertiesOf(status, `${kind}.status`, Object.keys(standard));
  return defined({
    default: {},
    ...status,
    properties: { ...standard, ...own },
    required: undefined,
  });
}

function propertiesOf(schema: Fields, path: string, reserved: string[]): Fields {
  const { properties } = schema;
  if (!isFields(properties) || schema.nullable) throw invalidInput(`${path} must be a z.object()`);
  const taken = reserved.find((name) => name in properties);
  if (taken) throw invalidInput(`${path}.${taken} is there already; remove or rename yours`);
  return properties;
}

function nonEmpty(names: string[] | undefined): string[] | undefined {
  return names?.length ? names : undefined;
}
