import { fieldAt, withField, type FieldPath } from "./field-path.js";
import { isFields } from "./kube-object.js";

/**
 * The path of every value under `data` and `stringData` of a Secret: of the object itself if it is
 * one, and of each that it embeds at any depth, as a Manifest's inline source does.
 */
export function secretValuePaths(object: unknown): FieldPath[] {
  const found: FieldPath[] = [];
  const path: string[] = [];
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null) return;
    const fields = value as Record<string, unknown>;
    if (fields.kind === "Secret") {
      for (const field of ["data", "stringData"]) {
        const values = fields[field];
        if (isFields(values))
          found.push(...Object.keys(values).map((key) => [...path, field, key]));
        else if (values !== undefined && values !== null) found.push([...path, field]);
      }
    }
    for (const key in fields) {
      if (typeof fields[key] !== "object") continue;
      path.push(key);
      visit(fields[key]);
      path.pop();
    }
  };
  visit(object);
  return found;
}

/** A copy that is safe to digest: of each Secret value, it tells only whether it is empty. */
export function withoutSecretValues<T>(object: T, paths = secretValuePaths(object)): T {
  return paths.reduce((rest, path) => withField(rest, path, fieldAt(rest, ...path) !== ""), object);
}
