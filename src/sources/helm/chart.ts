// A chart with its values, the release that it is rendered for, and the result.
import type { ObjectRef } from "../../objects/identity.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";

/** Regular files only, by their path from the chart's root, with `/` between folders. */
export type ChartFiles = ReadonlyMap<string, Uint8Array>;

/** A chart that has been found, but not rendered: that needs the set's history and its cluster. */
export interface Chart {
  name: string;
  version: string;
  /** No version was asked for, so this is the highest in its repository. */
  isHighest?: boolean;
  /** Changes whenever the files do. */
  digest: string;
  /** A run with nothing to render never calls this, so it may be what downloads the chart. */
  files(signal: AbortSignal): Promise<ChartFiles>;
  /** The user's values, merged, without the chart's defaults. */
  values: Fields;
  /**
   * Where `values` has an integer from `--set`. To Helm every other number is a float, and so a
   * template prints 20250101 as 2.0250101e+07.
   */
  integers?: readonly (readonly (string | number)[])[];
  /** Whether a Manifest names values, though they may be empty. */
  hasGivenValues?: boolean;
  /** A Manifest's `rerender`. A new text asks for new generated values. */
  rerender?: string;
  /** A message for each template of a folder that is blank. */
  empty?: string[];
  /** Values that came out of a Secret. No message may show them. */
  sensitive?: readonly string[];
  /** Whose chart it is, in the controller. Tenants take turns at rendering. */
  tenant?: string;
}

/** What a template sees as `.Release`. */
export interface Release {
  name: string;
  namespace: string;
  revision: number;
  isUpgrade: boolean;
}

export interface Render {
  /** The manifest's objects, then the hooks. Each has a name, and its template as its origin. */
  objects: KubeObject[];
  /** The objects under `crds/`, of the chart and of its enabled subcharts. */
  crds: KubeObject[];
  notes?: string;
  /** The names of the Secrets in the release's namespace that the chart reads with `lookup`. */
  lookedUp?: string[];
  /** All that it asked `lookup` for. The name of a list is empty. */
  lookups?: ObjectRef[];
  /** The values of others' Secrets that it looked up, and put where no Secret hides them. */
  lookedUpValues?: string[];
  capabilities: Capabilities;
}

/** What a render saw of the cluster. It is stored with the revision. */
export interface Capabilities {
  /** Major and minor, as `1.34`. */
  kubeVersion: string;
  /** Each `group/version` that was served, and that could matter to the chart. */
  apis: string[];
  /** The groups that could matter to the chart, served or not. Absent if any could. */
  groups?: string[];
  /** The groups that the render's own CRDs and APIServices define. They are in neither list. */
  ownGroups?: string[];
  /** The groups that had an unavailable API. */
  unavailable: string[];
}
