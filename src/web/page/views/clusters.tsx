// The list of clusters, and one cluster with all that is rolled out to it.
import type { VNode } from "preact";
import { clusterStates } from "../../../fleet/cluster-states.js";
import { groupBy } from "../../../objects/grouping.js";
import type { Cell } from "../../protocol.js";
import { pathOfCell, pathTo } from "../address.js";
import { Filters, isFiltered, NoMatch } from "../parts/filters.js";
import { Gaps, isKnown } from "../parts/freshness.js";
import { Heading, Notice, Table } from "../parts/layout.js";
import { Badge, Counts } from "../parts/status.js";
import { Cause, ClusterLink, firstOf, Revision, Time } from "../parts/text.js";
import { filtered, naturally, rankOf } from "../triage.js";
import type { ViewProps } from "./view.js";

const mostRows = 100;

function Labels({ labels = [] }: { labels?: string[] }): VNode {
  return (
    <span class="labels">
      {labels.map((it) => (
        <a key={it} href={`/clusters?${new URLSearchParams({ q: it })}`}>
          {it}
        </a>
      ))}
    </span>
  );
}

export function Clusters({ live, sortedRows, query }: ViewProps): VNode {
  const shown = filtered(sortedRows, query);
  const cells = groupBy(
    shown.cells.filter((it) => it.cluster),
    (it) => `${it.namespace}/${it.cluster}`,
  );
  const keys = new Set([
    ...cells.keys(),
    ...shown.clusters.map((it) => `${it.namespace}/${it.name}`),
  ]);
  const all = [...keys]
    .map((key) => ({ key, own: cells.get(key) ?? [] }))
    .map((it) => ({ ...it, rank: Math.min(clusterStates.length, ...it.own.map(rankOf)) }))
    .sort((a, b) => a.rank - b.rank || naturally.compare(a.key, b.key));
  const [rows, more] = firstOf(all, mostRows, "cluster");
  return (
    <>
      <Heading title="Clusters">
        <Filters query={query} hint="clusters, labels, causes" among={sortedRows.clusters} />
      </Heading>
      <Gaps live={live} needs={["clusters", "cells"]} />
      {rows.length > 0 ? (
        <Table columns={["Cluster", "Namespace", "Sets", "Labels"]}>
          {rows.map(({ key, own }) => {
            const [namespace = "", name] = key.split("/");
            const byState = [...groupBy(own, ({ state }) => state)];
            return (
              <tr key={key}>
                <th scope="row">
                  <ClusterLink namespace={namespace} name={name} />
                </th>
                <td>{namespace}</td>
                <td>
                  <Counts
                    counts={Object.fromEntries(byState.map(([it, { length }]) => [it, length]))}
                  />
                </td>
                <td>
                  <Labels labels={live.rows.clusters.get(key)?.labels} />
                </td>
              </tr>
            );
          })}
        </Table>
      ) : isFiltered(query) ? (
        <NoMatch />
      ) : (
        isKnown(live, "clusters") && (
          <Notice title="There are no managed clusters">
            Add one with <code>keelson cluster add NAME --from-context CONTEXT</code>.
          </Notice>
        )
      )}
      {more}
    </>
  );
}

export function ClusterPage({ live, sortedRows, namespace, name = "", query }: ViewProps): VNode {
  const cluster = live.rows.clusters.get(`${namespace}/${name}`);
  const cells = sortedRows.cells.filter((it) => it.namespace === namespace && it.cluster === name);
  const shown = filtered({ ...sortedRows, cells }, query).cells;
  return (
    <>
      <Heading title={name} kind={`Cluster of ${namespace}`}>
        <Labels labels={cluster?.labels} />
        <Filters query={query} hint="sets, causes" />
      </Heading>
      <Gaps live={live} needs={["fleets", "cells"]} />
      {shown.length > 0 ? (
        <CellTable cells={shown} />
      ) : cells.length > 0 ? (
        <NoMatch />
      ) : (
        isKnown(live, "fleets", "cells") && (
          <Notice title="No Fleet or Manifest has this cluster">
            {cluster ? "Give its Secret the labels that a Fleet selects. " : "Check its name. "}
            <a href="/clusters">See all clusters</a>.
          </Notice>
        )
      )}
    </>
  );
}

export function CellTable({ cells }: { cells: Cell[] }): VNode {
  const [rows, more] = firstOf(
    cells.toSorted((a, b) => rankOf(a) - rankOf(b)),
    mostRows,
    "set",
  );
  return (
    <>
      <Table columns={["State", "Set", "From", "Revision", "Since"]}>
        {rows.map((cell) => (
          <tr key={pathOfCell(cell)}>
            <td class="fit">
              <Badge word={cell.state} />
            </td>
            <td>
              <a class="name" href={pathOfCell(cell)}>
                {cell.fleet ?? cell.manifest}
              </a>
              <Cause text={cell.message} />
            </td>
            <td>
              {cell.fleet ? (
                <a href={pathTo("fleets", cell.namespace, cell.fleet)}>Fleet {cell.fleet}</a>
              ) : (
                <>
                  Manifest in {cell.namespace}, for{" "}
                  <ClusterLink namespace={cell.namespace} name={cell.cluster} />
                </>
              )}
            </td>
            <td>
              <Revision of={cell} />
            </td>
            <td class="fit">
              <Time at={cell.since} />
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </>
  );
}
