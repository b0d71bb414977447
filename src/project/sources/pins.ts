// What a remote source asks for, and the pin that answers it.
import { z } from "zod";
import { isDigest } from "../../oci/digest.js";
import { isCommitId } from "../../sources/git/refs.js";
import type { ProjectSource } from "../file/project-schema.js";

const text = z.string().min(1);
const digest = z.string().refine((it): boolean => isDigest(it));
const request = { set: text, from: text, wanted: text };

export const pinSchema = z.discriminatedUnion("kind", [
  z.strictObject({
    ...request,
    kind: z.literal("chart"),
    version: text,
    digest,
    manifestDigest: digest.optional(),
  }),
  z.strictObject({
    ...request,
    kind: z.literal("git"),
    branch: text.optional(),
    tag: text.optional(),
    commit: z.string().refine(isCommitId),
  }),
  z.strictObject({ ...request, kind: z.literal("oci"), digest }),
]);

export type LockedPin = z.output<typeof pinSchema>;

type PinRequest = Pick<LockedPin, "set" | "kind" | "from" | "wanted">;

/** What a repository gave for a request. */
export interface Resolved {
  version?: string;
  branch?: string;
  tag?: string;
  commit?: string;
  digest?: string;
  manifestDigest?: string;
}

/** Undefined for a source that is local, or that names its commit or digest. */
export function requestOf(set: string, { chart, git, oci }: ProjectSource): PinRequest | undefined {
  if (chart) {
    // A login or a query may be a secret.
    const { protocol, host, pathname } = new URL(chart.repo);
    const from = `${protocol}//${host}${pathname.replace(/\/+$/, "")}/${chart.name}`;
    return { set, kind: "chart", from, wanted: chart.version ?? "*" };
  }
  if (git && !git.ref?.commit) {
    const wanted = Object.entries(git.ref ?? {})[0]?.join(" ") ?? "HEAD";
    return { set, kind: "git", from: git.url, wanted };
  }
  if (!oci || oci.ref.includes("@")) return undefined;
  const [from = "", wanted = "latest"] = oci.ref.replace(/^oci:\/\//, "").split(/:(?=[^/]*$)/);
  return { set, kind: "oci", from, wanted };
}

/** Pins sort by it. */
export function keyOf({ set, kind, from, wanted }: PinRequest): string {
  return [set, kind, from, wanted].join("\0");
}
