// Renders a chart with the real helm, which sees the cluster only through a gateway.
import type { KubeClient } from "../../client/kube-client.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { secretsAmong } from "../../masking/secret-settings.js";
import { KeelsonError } from "../../objects/errors.js";
import { tryParseJson } from "../../objects/json.js";
import { isFields, type KubeObject } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import { renderLimits, type RenderLimits } from "../renderer/limits.js";
import { withRenderer, type Output } from "../renderer/renderer.js";
import { apiUsageOf } from "./api-usage.js";
import { minorVersionOf } from "./capabilities.js";
import type { Chart, Release, Render } from "./chart.js";
import { crdsIn, enabledCrdFiles } from "./crds.js";
import { Gateway } from "./gateway.js";
import { withSubchartsUnpacked } from "./helm-input.js";
import { helmError, helmWarnings, libraryChart } from "./helm-messages.js";
import { objectsOfRelease, type HelmOutput } from "./helm-output.js";
import { findHelm, Helm } from "./helm-program.js";
import { copiesAmong } from "./looked-up-values.js";
import { withLocalSchemas } from "./schemas.js";
import { withCrds } from "./served-apis.js";

export interface RenderContext {
  /** `lookup` has its rights. */
  client: KubeClient;
  signal: AbortSignal;
  onWarning?: (message: string) => void;
  /** The chart's `crds/` will not be applied, and so do not count as served. */
  skipCrds?: boolean;
  /** What will be on the cluster by the time that the render is applied. */
  expected?: readonly KubeObject[];
  limits?: Partial<RenderLimits>;
}

/** Writes nothing to the cluster. No error or warning shows a Secret value. */
export async function renderChart(
  chart: Chart,
  release: Release,
  { client, onWarning, skipCrds, expected = [], ...context }: RenderContext,
): Promise<Render> {
  const program = findHelm();
  const subject = printable(`chart ${chart.name} ${chart.version}`);
  const limits = { ...renderLimits, ...context.limits };
  const packed = await chart.files(context.signal);
  let gateway: Gateway | undefined;
  const isWaiting = (): boolean => gateway?.isWaiting ?? false;
  const advice = "look for a loop that is too long";
  const options = {
    subject,
    advice,
    limits,
    isWaiting,
    signal: context.signal,
    tenant: chart.tenant,
  };
  return withRenderer(options, async (renderer) => {
    const { signal } = renderer;
    const { discovery } = client;
    const helm = new Helm(program, renderer, release, chart);
    const parsing = { budget: new InputBudget(), onWarning, signal, largest: limits.document };
    const unpacked = await withSubchartsUnpacked(packed, subject, signal);
    const files = withLocalSchemas(unpacked, subject, onWarning);
    const crdFiles = await enabledCrdFiles(files, async (copy) => {
      const { gitVersion } = await discovery.version(signal);
      return outputOf(await helm.template(copy, String(gitVersion)), { subject, chart });
    });

    // Helm starts meanwhile, so even a catalog that is cached costs no time to read again.
    const reading = crdsIn(files, crdFiles, chart.name, parsing);
    const view = Promise.all([
      discovery.version(signal),
      discovery.catalog({ signal }),
      reading,
    ]).then(([version, catalog, crds]) => ({ version, catalog, crds: skipCrds ? [] : crds }));
    view.catch(() => {});
    gateway = new Gateway({ client, view, expected, signal, limits });
    const output = await gateway.serve((server) => helm.dryRun(files, server));
    const { version, catalog, crds } = await view;
    const printed = releaseIn(outputOf(output, { subject, chart, gateway, onWarning }));
    // Helm refuses to install one, but would upgrade to it, and so remove every object.
    if (printed.chart?.metadata?.type === "library") throw inputError(subject, libraryChart);
    const objects = await objectsOfRelease(printed, release.revision, parsing);
    const served = withCrds(catalog, expected);
    const usage = apiUsageOf({ files, values: chart.values }, [...crds, ...objects], served);
    const notes = printed.info?.notes;
    const capabilities = { kubeVersion: minorVersionOf(version), ...usage };
    const lookedUp = gateway.lookedUpSecrets(objects, release.namespace);
    const lookedUpValues = copiesAmong(
      gateway.secrets(),
      { objects, notes },
      { files, values: chart.values },
    );
    const rest = {
      ...(notes && { notes }),
      ...(lookedUp.length > 0 && { lookedUp }),
      ...(gateway.lookups.size > 0 && { lookups: [...gateway.lookups.values()] }),
      ...(lookedUpValues.length > 0 && { lookedUpValues }),
    };
    return { objects, crds: await reading, capabilities, ...rest };
  });
}

interface Reporting {
  subject: string;
  chart: Chart;
  gateway?: Gateway;
  onWarning?: (message: string) => void;
}

/** Throws helm's error, or passes on its warnings. */
function outputOf(
  { succeeded, stdout, stderr }: Output,
  { subject, chart, gateway, onWarning }: Reporting,
): string {
  if (succeeded && !stderr) return stdout.toString();
  const secrets = [...(chart.sensitive ?? []), ...(gateway?.secrets() ?? [])];
  secrets.push(...secretsAmong(chart.values));
  const context = { subject, secrets, failure: gateway?.failure };
  if (!succeeded) throw helmError(stderr, context);
  for (const warning of helmWarnings(stderr, context)) onWarning?.(warning);
  return stdout.toString();
}

/** An empty answer must not pass for a chart with no objects, which would be pruned. */
function releaseIn(stdout: string): HelmOutput {
  const release = tryParseJson(stdout);
  if (isFields(release) && isFields(release.info)) return release;
  throw new KeelsonError("InvalidConfig", "helm did not print a release; is it the real helm?");
}
