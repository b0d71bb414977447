// Gives the values from the user's own machine to the chart that a source loads.
import { readValues, type GivenValues } from "../helm/given-values.js";
import type { Content, SourceContext } from "../source.js";
import { notAChart } from "./folder-spec.js";

/** The values are read first, so that a mistake in them costs no download. */
export async function withGivenValues(
  given: GivenValues,
  context: SourceContext,
  load: () => Promise<Content>,
): Promise<Content> {
  const values = await readValues(given, context);
  const content = await load();
  const { chart } = content;
  if (!chart && Object.values(given).some((it) => it !== undefined)) throw notAChart("values");
  const sensitive = [...(chart?.sensitive ?? []), ...(values.sensitive ?? [])];
  return { ...content, chart: chart && { ...chart, ...values, sensitive } };
}
