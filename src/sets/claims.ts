import type { Run } from "../apply/run.js";
import { KeelsonError } from "../objects/errors.js";
import type { Inventory } from "./inventory.js";
import type { Claim } from "./options.js";
import type { SetIdentity } from "./set-identity.js";

/** The claimant to record. A second claimant is refused; a run without one is only warned. */
export async function settleClaim(
  run: Run,
  set: SetIdentity,
  inventory: Inventory | undefined,
  claim: Claim | undefined,
): Promise<string | undefined> {
  const recorded = inventory?.claimant;
  if (recorded === undefined || recorded === claim?.name) return claim?.name;
  const message = `the set ${set.namespace}/${set.name} is kept by ${recorded}`;
  if (!claim) {
    run.emit({
      type: "warning",
      message: `${message}, which will undo what differs from its source`,
    });
    return recorded;
  }
  if (await claim.hasLapsed(recorded)) return claim.name;
  throw new KeelsonError("Conflict", message, { object: set.inventory });
}
