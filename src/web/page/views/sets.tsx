// The sets on this cluster, and the Manifests that belong to no Fleet.
import type { VNode } from "preact";
import { count } from "../../../objects/phrases.js";
import { pathTo } from "../address.js";
import { Filters, isFiltered, NoMatch } from "../parts/filters.js";
import { Gaps, isKnown } from "../parts/freshness.js";
import { Heading, Notice, Section, Table } from "../parts/layout.js";
import { Badge } from "../parts/status.js";
import { Cause, firstOf, Time } from "../parts/text.js";
import { filtered, hasFailed } from "../triage.js";
import { CellTable } from "./clusters.js";
import type { ViewProps } from "./view.js";

const mostRows = 100;

export function Sets({ live, sortedRows, query }: ViewProps): VNode {
  const own = { ...sortedRows, cells: sortedRows.cells.filter((it) => !it.fleet) };
  const { sets, cells } = filtered(own, query);
  const sorted = sets.toSorted((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)));
  const [rows, more] = firstOf(sorted, mostRows, "set");
  return (
    <>
      <Heading title="Sets">
        <Filters
          query={query}
          hint="sets, sources"
          states={["failed"]}
          among={[...own.sets, ...own.cells]}
        />
      </Heading>
      <Gaps live={live} needs={["sets"]} />
      {rows.length > 0 && (
        <Section title="On this cluster">
          <Table columns={["Last run", "Set", "Namespace", "Objects", "Revision", "Updated"]}>
            {rows.map((set) => (
              <tr key={`${set.namespace}/${set.name}`}>
                <td class="fit">
                  <Badge word={set.outcome} />
                </td>
                <td>
                  <a class="name" href={pathTo("sets", set.namespace, set.name)}>
                    {set.name}
                  </a>{" "}
                  <span class="soft">{set.project}</span>
                  <Cause text={set.cause} />
                </td>
                <td>{set.namespace}</td>
                <td class="fit">{count(set.members, "object")}</td>
                <td>
                  {set.revision && `#${set.revision}`} <span class="soft">{set.source}</span>
                </td>
                <td class="fit">
                  <Time at={set.updatedAt} />
                </td>
              </tr>
            ))}
          </Table>
          {more}
        </Section>
      )}
      {cells.length > 0 && (
        <Section title="Manifests of no Fleet">
          <CellTable cells={cells} />
        </Section>
      )}
      {rows.length + cells.length === 0 &&
        (isFiltered(query) ? (
          <NoMatch />
        ) : (
          isKnown(live, "sets") && (
            <Notice title="There are no sets on this cluster">
              Apply one with <code>keelson apply NAME -f FOLDER</code>. A Fleet's sets are under{" "}
              <a href="/clusters">its clusters</a>.
            </Notice>
          )
        ))}
    </>
  );
}
