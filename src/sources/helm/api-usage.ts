// Tells which APIs could matter to a chart, so that a change in another is not reported for it.
import type { ApiCatalog } from "../../client/discovery/api-catalog.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf } from "../../objects/identity.js";
import { stringifyJson } from "../../objects/json.js";
import { isApiService, isCrd } from "../../objects/kinds.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { apisThatMatter } from "./capabilities.js";
import { placeInChart, textOf } from "./chart-layout.js";
import type { Capabilities, ChartFiles } from "./chart.js";

/** Past this, the list would be longer than that of all the APIs. */
const mostGroups = 200;

/** A name, and whether a version follows it, or a placeholder for one. */
const names = /([a-z0-9.-]+)(\/(?:v\d|%[sv]|"))?/g;

/** `rendered` are all the objects of the render, with its `crds/`. */
export function apiUsageOf(
  { files, values }: { files: ChartFiles; values: Fields },
  rendered: readonly KubeObject[],
  catalog: ApiCatalog,
): Omit<Capabilities, "kubeVersion"> {
  const ownGroups = sorted(
    rendered
      .filter((object) => isCrd(object) || isApiService(object))
      .map((object) => fieldAt(object, "spec", "group"))
      .filter((group) => typeof group === "string"),
  );
  // Values count, since `tpl` runs them.
  const texts = [...files]
    .filter(([path]) => /^(templates\/|values\.yaml$)/.test(placeInChart(path).inner))
    .map(([, content]) => textOf(content))
    .concat(stringifyJson(values));
  const groups = groupsAskedIn(texts, catalog)?.filter((group) => !ownGroups.includes(group));
  const down = [...catalog.keys()].filter((api) => !catalog.get(api));
  return {
    apis: apisThatMatter(catalog, { groups, ownGroups }),
    ...(groups && { groups }),
    ...(ownGroups.length > 0 && { ownGroups }),
    unavailable: sorted(down.map(groupOf)),
  };
}

function groupsAskedIn(texts: readonly string[], catalog: ApiCatalog): string[] | undefined {
  if (!texts.some((text) => text.includes("APIVersions"))) return [];
  if (texts.some((text) => /APIVersions(?!\.Has\b)/.test(text))) return undefined;
  const served = new Set([...catalog.keys()].map(groupOf));
  const groups = new Set<string>();
  for (const text of texts) {
    for (const [, name = "", version] of text.matchAll(names)) {
      if (served.has(name) || (version && name.includes("."))) groups.add(name);
    }
  }
  return groups.size > mostGroups ? undefined : sorted(groups);
}

function sorted(texts: Iterable<string>): string[] {
  return [...new Set(texts)].sort();
}
