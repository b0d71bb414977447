// What a revision's Secrets hold. The property names are stored.
import { parsed } from "../../apply/input/unparsed.js";
import type { ObjectRef } from "../../objects/identity.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import type { Capabilities, Release } from "../../sources/helm/chart.js";

export interface RevisionContent {
  /** Members and hooks, patched and with their variables filled in. */
  objects: KubeObject[];
  /** The values that were decrypted for the objects, their patches and their variables. */
  sensitive?: readonly string[];
  /** Whether objects with Helm's hook annotation are run as hooks, as a chart's always are. */
  hasHooks?: true;
  chart?: RenderedChart;
  /** A chart's objects as helm gave them, if patches or variables changed any. */
  rendered?: KubeObject[];
  /** A digest of the patches and variables that made `objects` of the render. */
  customization?: string;
  skipCrds?: true;
}

export interface RenderedChart {
  name: string;
  version: string;
  /** Empty if the render is a Helm release's, of a chart that was not at hand. */
  digest: string;
  values: Fields;
  /** As in a chart. They print differently from the same numbers in a file. */
  integers?: readonly (readonly (string | number)[])[];
  sensitive?: readonly string[];
  /** As in a chart. */
  rerender?: string;
  notes?: string;
  /** What its templates saw as `.Release`. */
  release?: Pick<Release, "revision" | "isUpgrade">;
  /** These two are as in a render. */
  lookedUp?: string[];
  lookups?: ObjectRef[];
  /** When it was rendered, if that was only because what it looked up had changed. */
  renewed?: string;
  /** The generated values in the set's own Secrets, as `NAME/KEY`, if the chart has other Secrets. */
  generatedKeys?: string[];
  capabilities: Capabilities;
  /** The objects that came from `crds/`, each as `crdKeyOf` names it. */
  crds: string[];
}

export function parsedContent(content: RevisionContent): RevisionContent {
  return { ...content, objects: content.objects.map(parsed) };
}

export function crdKeyOf({ kind, metadata }: KubeObject): string {
  return `${kind}/${metadata.name}`;
}

export function isFromCrds({ chart }: RevisionContent, object: KubeObject): boolean {
  return !!chart?.crds.includes(crdKeyOf(object));
}
