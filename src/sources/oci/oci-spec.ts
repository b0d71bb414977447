// What an OCI source names.
import type { SignedBy } from "../signing-keys.js";
import type { SourceTitle } from "../source.js";
import type { FolderSpec } from "../tree/folder-spec.js";

export interface OciSpec extends FolderSpec {
  ref: string;
  pullSecret?: string;
  plainHTTP?: boolean;
  signedBy?: SignedBy;
}

export function titleOf(ref: string): SourceTitle {
  const [, name = ref, tag] = /^([^@]*?)(?::([^:/@]+))?(?:@.*)?$/.exec(ref) ?? [];
  return { name, version: tag };
}
