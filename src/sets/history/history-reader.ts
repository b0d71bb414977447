// Reads a set's history for one plan: its index, and on demand the content of its revisions.
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { Memo } from "../../async/memo.js";
import { sensitiveIn } from "../../masking/copy-masking.js";
import { markFilled, setOrigin } from "../../objects/origin.js";
import type { Stored } from "../inventory/inventory-secret.js";
import { findMembers } from "../inventory/recovery.js";
import type { ReconcileHooks } from "../reconcile-hooks.js";
import type { SetIdentity } from "../set-identity.js";
import { currentOf, defaultHistoryLimit, type History, type RevisionRecord } from "./history.js";
import type { RevisionContent } from "./revision-content.js";
import {
  listRevisionSecrets,
  readRevision,
  recordsIn,
  saltedDigestOf,
  unpackRevision,
  type PackedRevision,
} from "./revision-secrets.js";
import { restoring, type Restored } from "./withheld-values.js";

export class HistoryReader {
  readonly #run: Run;
  readonly #set: SetIdentity;
  readonly #revisions: ReconcileHooks["revisions"];
  readonly #cache = new Memo();

  constructor(
    run: Run,
    set: SetIdentity,
    readonly stored: Promise<Stored | undefined>,
    reconcile?: ReconcileHooks,
  ) {
    this.#run = run;
    this.#set = set;
    this.#revisions = reconcile?.revisions;
  }

  /** Without an inventory, the index is rebuilt from the revisions' Secrets. */
  history(): Promise<History | undefined> {
    return this.#cache.once("index", async () => {
      const stored = await this.stored;
      return stored ? stored.inventory.history : this.#recover();
    });
  }

  packed(record: RevisionRecord): Promise<PackedRevision | undefined> {
    return this.#cache.once(`packed ${record.id}`, async () =>
      record.isUnstored ? undefined : readRevision(this.#run, this.#set, record),
    );
  }

  /** Undefined if the revision is gone or damaged, or if the controller does not trust it. */
  load(record: RevisionRecord): Promise<Restored | undefined> {
    return this.#cache.once(`content ${record.id}`, async () => {
      const packed = await this.packed(record);
      if (!packed || this.#revisions?.trusts(saltedDigestOf(packed)) === false) return undefined;
      const unpacked = unpackRevision(packed);
      if (!unpacked) return undefined;
      const loaded = await restoring(this.#run, unpacked.content, unpacked.withheld);
      for (const object of loaded.content.objects) setOrigin(object, `revision ${record.revision}`);
      // A render that no variable changed has none to fill.
      loaded.content.objects.forEach(markFilled);
      this.#run.mask.add(sensitiveIn([loaded.content], this.#set.namespace));
      this.#run.mask.addSource(() => loaded.content);
      return loaded;
    });
  }

  /** For a run that has no input, since events and logs may quote the current revision's values. */
  async maskCurrent(): Promise<void> {
    const current = currentOf((await this.stored)?.inventory.history);
    if (current?.hasSensitive) await this.load(current).catch(unlessOutage);
  }

  /** The revision as it is stored, trusted or not. Nothing of it may be applied. */
  async peek(record: RevisionRecord): Promise<RevisionContent | undefined> {
    const packed = await this.packed(record);
    return packed && unpackRevision(packed)?.content;
  }

  async #recover(): Promise<History | undefined> {
    const found = recordsIn(await listRevisionSecrets(this.#run, this.#set));
    // Without members, these are of a run that ended before it had created the inventory.
    if (found.length === 0 || (await findMembers(this.#run, this.#set)).length === 0)
      return undefined;
    const records = found.map((it) => ({ ...it, outcome: "Applied" as const }));
    return { records, limit: defaultHistoryLimit };
  }
}
