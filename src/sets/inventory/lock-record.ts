import type { ObjectHead } from "../../objects/kube-object.js";

/** The lock, as it stands in the inventory's annotations. */
export interface LockRecord {
  /** Unique to one run. */
  id: string;
  /** For people. */
  holder: string;
  renewed: string;
}

const keys = {
  id: "keelson.dev/lock-id",
  holder: "keelson.dev/lock-holder",
  renewed: "keelson.dev/lock-renewed",
};

export function holderOf({ metadata: { annotations = {} } }: ObjectHead): LockRecord | undefined {
  const id = annotations[keys.id];
  if (!id) return undefined;
  return { id, holder: annotations[keys.holder] ?? id, renewed: annotations[keys.renewed] ?? "" };
}

/** For a merge patch; without a record, the annotations are removed. */
export function lockAnnotations(record?: LockRecord): Record<string, string | null> {
  return {
    [keys.id]: record?.id ?? null,
    [keys.holder]: record?.holder ?? null,
    [keys.renewed]: record?.renewed ?? null,
  };
}
