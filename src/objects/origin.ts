// Kept beside the objects rather than in them, so that what the reader returns stays plain data.
const origins = new WeakMap<object, string>();

/** Where an object was read, as `file:line`; undefined for one made in code. */
export function originOf(object: object): string | undefined {
  return origins.get(object);
}

export function setOrigin(object: object, origin: string | undefined): void {
  if (origin !== undefined) origins.set(object, origin);
}
