// The options of `chart()`, which the command's flags give too.

/** Options for {@link chart}. */
export interface ChartOptions {
  /** The URL of the repository that has the chart: `https://`, `http://` or `oci://`. */
  repo?: string;
  /** A version or a range, such as `6.x`. By default the highest that is no prerelease. */
  version?: string;
  /** Files of values. Later ones win. */
  valuesFiles?: readonly string[];
  /** Values that win over those of the files. A null removes the chart's default. */
  values?: Record<string, unknown>;
  /** Whether to reach an OCI registry without TLS. */
  plainHTTP?: boolean;
  /** With `password`, the login for the repository. By default that of helm or docker. */
  username?: string;
  /** The password or token of `username`. */
  password?: string;
  /** PEM certificates to trust for the repository, besides the system's. */
  ca?: string;
  /** The paths of cosign public keys, one of which must have signed the `oci://` chart. */
  signedBy?: string | readonly string[];
}
