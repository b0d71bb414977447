// The interface that every kind of source implements. A source is where a set's objects come from.
import type { z } from "zod";
import type { KubeClient } from "../client/kube-client.js";
import type { DocumentReader } from "../manifests/read.js";
import { KeelsonError } from "../objects/errors.js";
import type { Fields, KubeObject } from "../objects/kube-object.js";
import type { ArtifactStore } from "../oci/artifact-store.js";
import type { Chart } from "./helm/chart.js";

/** A `spec.source`. Only the file of its kind knows what is in it. */
export type SourceSpec = Record<string, unknown>;

/** A kind of source. With `schema` a Manifest or Fleet can name it, with `flags` the command can. */
export interface SourceKind<Spec = unknown> {
  /** The field of `spec.source`, or the long flag, that selects this kind. */
  name: string;
  description?: string;
  /** The field's schema. zod is passed in, because loading it would slow every command's start. */
  schema?: (zod: typeof z, objectName: z.ZodString) => z.ZodType<Spec>;
  /** The first selects the kind, and the others need it. */
  flags?: SourceFlag[];
  /** Takes the field's value, or the values of the flags. Does no I/O. */
  open(spec: Spec): Source;
}

export interface SourceFlag {
  syntax: string;
  help: string;
  repeatable?: boolean;
  usage?: string[];
  /** The long flag that another tool has for this. Whoever types it is told the right one. */
  mistakenAs?: string;
}

export interface Source {
  /** For a Manifest's status and history. A chart that is loaded tells its exact version. */
  title?: SourceTitle;
  /** The ConfigMaps and Secrets to watch for changes. */
  reads?: SourceObject[];
  /** The one of `reads` that holds the files, and the spec that names a copy of it instead. */
  object?: SourceObject & { specForCopy(name: string): SourceSpec };
  /** Set if no watch reports changes to `ref`. `pinnedTo` is the revision, if `ref` fixes one. */
  polled?: { ref: string; pinnedTo?: string };
  /** The local paths that `load` is known to read. `-` is standard input. */
  paths?: string[];
  /** Whether `load` may take long, or ask for a password. */
  runsProgram?: boolean;
  /** Pins the source as it is now. Absent if the spec alone fixes the content. */
  resolve?(context: SourceContext): Promise<Pin>;
  /** Whether the source is sure to keep what an earlier pin names. By default it is. */
  keeps?(earlier: SourceSpec, pin: Pin, context: SourceContext): Promise<boolean>;
  /** Reads all objects or throws. A polled source loads `knownRevision`, if one is given. */
  load(context: SourceContext, knownRevision?: string): Promise<Content>;
}

/** What a person would call a source. */
export interface SourceTitle {
  name: string;
  /** A chart's version, a tag or a branch. */
  version?: string;
  commit?: string;
  /** The repository that has the commit, what is followed there, and the tag that a range chose. */
  url?: string;
  ref?: string;
  tag?: string;
}

/** As a set's history names it. */
export function describeTitle({ name, version, commit }: SourceTitle): string {
  const revision = [version ?? [], commit?.slice(0, 7) ?? []].flat().join("@");
  return revision ? `${name} ${revision}` : name;
}

/** A ConfigMap or Secret in the namespace of the Manifest or Fleet. */
export interface SourceObject {
  kind: "ConfigMap" | "Secret";
  name: string;
}

/** One state of a source, as plain data. */
export interface Pin {
  /** Loads this state: as it is, or once `content` is copied and the copy is named instead. */
  spec: SourceSpec;
  /** Changes with the state, and reveals no content. For a polled source, the revision. */
  version?: unknown;
  /** The data fields of the source's `object`. */
  content?: Fields;
  /** Whether the follower's last state may be gone, as after a force-push. Absent if not known. */
  isRewritten?: boolean;
  /** What the pinned spec does not tell of the source that it came from. */
  title?: Partial<SourceTitle>;
}

export interface Content {
  /** None for a chart, which the set renders. */
  objects: KubeObject[];
  chart?: Chart;
  /** Wins over the source's own, which cannot know what a range or a branch leads to. */
  title?: SourceTitle;
  /**
   * Covers the files that were read, where `revision` also changes with others. It would confirm a
   * guess at them, so it is published only with the salt.
   */
  files?: { digest: string; salt: string };
  /** The folder of a commit or an artifact, and whether it is a kustomization or a chart. */
  folder?: { path: string; isBuilt: boolean };
  /** A digest of this state that is safe to publish. Local sources have none. */
  revision?: string;
  /** The revision that an earlier release computed for this state, if it differs. */
  formerRevision?: string;
  /** Whether every value in the objects is secret, whatever their kinds. */
  sensitive?: boolean;
}

/** What a source may access. */
export interface SourceContext {
  signal: AbortSignal;
  onWarning?: (message: string) => void;
  /** Grants the ConfigMaps and Secrets of one namespace, and registries. */
  cluster?: { client: KubeClient; namespace: string; artifacts?: ArtifactStore };
  /** What the local sources of one run share: a repository is then asked only once. */
  artifacts?: ArtifactStore;
  /** The Secret in that namespace whose `*.agekey` keys decrypt files, and those if they are read. */
  decryption?: { secret: string; keys?: string };
  /** The Manifest or Fleet that follows the source, if the controller reads it for one. */
  follower?: Follower;
  /** Grants local paths and programs. The controller never does. */
  local?: true;
  /**
   * For local files, where the run has one.
   * @internal
   */
  documentReader?: () => Promise<DocumentReader>;
}

export interface Follower {
  /** The source as it was last taken. */
  previous(): Promise<SourceTitle | undefined>;
  /** The force-push that a person has accepted, as `FROM..TO`, and the command that does so. */
  accepted?: string;
  howToAccept(forcePush: string): string;
  /** Gives what it picks from the last poll. The follower is requeued when that changes. */
  poll<T, R>(request: PollRequest<T, R>, signal: AbortSignal): Promise<R>;
}

export interface PollRequest<T, R> {
  /** `read` runs once an interval for all requests with this key, in the turn of `tenant`. */
  key: string;
  read(signal: AbortSignal, tenant: string): Promise<T>;
  /** Equal wherever `pick` is. */
  wanted: string;
  pick(result: T): R;
}

/** Returns the access that a source needs, or throws if the context does not grant it. */
export function granted<K extends "cluster" | "local">(
  context: SourceContext,
  access: K,
): NonNullable<SourceContext[K]> {
  const grant = context[access];
  if (grant) return grant;
  throw new KeelsonError("Refused", `the source needs ${access} access, which is not granted here`);
}
