// What a set's input comes to, whether it is objects, a chart or a stored revision. A saved plan stores the
// property names.
import type { FieldPath } from "../../objects/field-path.js";
import type { History, RevisionRecord } from "../history/history.js";
import { parsedContent, type RevisionContent } from "../history/revision-content.js";

export interface Declaration {
  content: RevisionContent;
  /** For the history. */
  source: string;
  message?: string;
  followed?: RevisionRecord["followed"];
  /** For its record, also if the revision is not new. */
  marks?: Pick<RevisionRecord, "builtFolder" | "spec">;
  /** The number of a new revision, where it follows a Helm release's. */
  revision?: number;
  /** Set where a Helm release shows it, and the history cannot. */
  isUpgrade?: boolean;
  /** It was read from the history, without its source. */
  isStored?: true;
  /** It is the current revision's input, completed from a new render or else replaced by that. */
  repair?: "mended" | "replaced";
  /** The values of Secrets to leave as they are, as `keelson.dev/ignore` would. */
  rotated?: { namespace: string; name: string; path: FieldPath }[];
  rollbackOf?: number;
  /** If set, the ids of the only members that may be pruned. */
  prunable?: readonly string[];
  /** The Jobs of `content` have run before. */
  hasRunJobs?: boolean;
  /** Set if `content` is the manifest of a Helm release. */
  release?: History["release"];
  /** The Helm release to adopt first, if `content` is an upgrade of it. */
  adoption?: Declaration;
}

/** Without what a plan has derived from it. */
export function declarationOf(
  from: Omit<Declaration, "adoption">,
  adoption?: Declaration,
): Declaration {
  const content = parsedContent(from.content);
  const { source, message, marks, revision, isUpgrade, isStored, repair, rotated } = from;
  const { rollbackOf, prunable, hasRunJobs, release } = from;
  return {
    ...{ content, source, message, marks, revision, isUpgrade, isStored, repair, rotated },
    ...{ rollbackOf, prunable, hasRunJobs, release, adoption: adoption && declarationOf(adoption) },
  };
}
