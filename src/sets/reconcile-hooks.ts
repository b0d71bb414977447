// The controller's hooks into a run on a set.
import type { OwnerReference } from "../kubernetes/index.js";
import type { Inventory, ManagedByDetails } from "./inventory/inventory.js";

/**
 * The resource, such as a Manifest, that manages a set.
 * @internal
 */
export interface ManagedBy {
  name: string;
  details: ManagedByDetails;
  /** Whether the resource that the inventory names has stopped managing the set. */
  hasLapsed(recorded: Pick<Inventory, "claimant" | "claimantDetails">): Promise<boolean>;
  /** Whether the Fleet with this UID still exists, and created this resource. */
  isMadeBy(fleetUid: string): Promise<boolean>;
  /** Called between planning and locking. Rejects if the resource's spec has changed. */
  confirm(): Promise<void>;
}

/**
 * What the controller adds to a run.
 * @internal
 */
export interface ReconcileHooks {
  managedBy?: ManagedBy;
  /** The UID of the managing resource, which the input may name as an owner. */
  ownerUid?: string;
  /** The resource that the members get a reference to, and its namespace. */
  owner?: { reference: OwnerReference; namespace?: string };
  /** The input is a list that code made, so if it is empty, no failed read has made it so. */
  mayBeEmpty?: boolean;
  /** Whether a person asked for this run. Only then is a failed Job that is gone run again. */
  isRequested?: boolean;
  /** Awaited once an apply has passed its checks, and is about to write. */
  beforeWriting?: () => Promise<void>;
  /** Called before a chart is rendered for a new revision. It may throw. */
  beforeRendering?: () => void;
  /** Others may write Secrets on the target, so a stored revision is used only by its salted digest. */
  revisions?: {
    trusts(digest: string): boolean;
    /** Awaited before a revision is stored. */
    record(digest: string, revision: RevisionToStore): Promise<void>;
  };
  /** The input is a return to an earlier one, and is applied as a rollback to it would be. */
  isRollback?: boolean;
  /** As in the record of a revision. */
  spec?: string;
  /** As `Chart.tenant`, for patches. */
  tenant?: string;
}

/** @internal */
export interface RevisionToStore {
  revision: number;
  /** The numbers of the revisions before it, oldest first. */
  earlier: number[];
  /** Those of them that a rollback returns to. */
  fallbacks: number[];
  /** Whether later runs cannot do without it. */
  hasHooks: boolean;
}
