// Converts object names to and from `namespace/name` keys.
/** Names an object within its kind. */
export interface ObjectName {
  /** Absent for a cluster-scoped object. */
  namespace?: string;
  /** The object's name. */
  name: string;
}

/** An object's key in a queue: `namespace/name`, or `name` if it is cluster-scoped. */
export function keyOf({ metadata: { namespace, name } }: { metadata: ObjectName }): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The inverse of {@link keyOf}. */
export function parseKey(key: string): ObjectName {
  const slash = key.indexOf("/");
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}
