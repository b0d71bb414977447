// Finds the values of Secrets in an object.
import { fieldAt, type FieldPath } from "./field-path.js";
import { isFields, type Fields } from "./kube-object.js";

/** The paths under `data` and `stringData`, also of Secrets embedded at any depth. */
export function secretValuePaths(object: unknown): FieldPath[] {
  const found: FieldPath[] = [];
  const path: string[] = [];
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null) return;
    const fields = value as Fields;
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

/** A copy that is safe to digest: it shows only whether each Secret value is empty. */
export function withoutSecretValues<T>(object: T, paths = secretValuePaths(object)): T {
  const copy = paths.length > 0 ? structuredClone(object) : object;
  for (const path of paths) {
    const [parent, key = ""] = [fieldAt(copy, ...path.slice(0, -1)) as Fields, path.at(-1)];
    parent[key] = parent[key] !== "";
  }
  return copy;
}
