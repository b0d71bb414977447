// The matrix of one namespace's Fleets against its clusters, with the worst clusters on top.
import { Component, type VNode } from "preact";
import { clusterStates } from "../../../fleet/cluster-states.js";
import { groupBy } from "../../../objects/grouping.js";
import type { Cell, FleetRow } from "../../protocol.js";
import { pathOfCell, pathTo } from "../address.js";
import { naturally, rankOf } from "../triage.js";
import { Icon, toneOfFleet } from "./status.js";
import { ClusterLink, firstOf } from "./text.js";

const mostRows = 30;
/** With more, a cell has room for its state alone. */
const mostWideColumns = 8;

export function Matrix({ fleets, cells }: { fleets: FleetRow[]; cells: Cell[] }): VNode {
  const namespace = fleets[0]?.namespace ?? "";
  const isWide = fleets.length <= mostWideColumns;
  const clusters = [...groupBy(cells, ({ cluster = "" }) => cluster)]
    .map(([name, own]) => ({ name, own, rank: Math.min(...own.map(rankOf)) }))
    .sort((a, b) => a.rank - b.rank || naturally.compare(a.name, b.name));
  const [shown, more] = firstOf(clusters, mostRows, "cluster");
  return (
    <>
      <div class="scroll">
        <table class={isWide ? "matrix wide" : "matrix dense"} onKeyDown={moveFocus}>
          <caption class="unseen">Fleets and clusters of {namespace}. Arrow keys move.</caption>
          <thead>
            <tr>
              <th scope="col">{namespace}</th>
              {fleets.map((fleet, column) => (
                <th key={fleet.name} scope="col" class={toneOfFleet(fleet)}>
                  <a href={pathTo("fleets", namespace, fleet.name)} tabIndex={column ? -1 : 0}>
                    <Icon tone={toneOfFleet(fleet)} />
                    <span>{fleet.name}</span>
                  </a>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ name, own }) => {
              const byFleet = new Map(own.map((it) => [it.fleet, it]));
              const cells = fleets.map((fleet) => byFleet.get(fleet.name));
              return <Row key={name} {...{ namespace, name, cells, isWide }} />;
            })}
          </tbody>
        </table>
      </div>
      {more}
    </>
  );
}

interface RowProps {
  namespace: string;
  name: string;
  cells: (Cell | undefined)[];
  isWide: boolean;
}

/** Drawn again only if one of its cells has changed, since there can be thousands. */
class Row extends Component<RowProps> {
  override shouldComponentUpdate({ cells }: RowProps): boolean {
    const before = this.props.cells;
    return cells.length !== before.length || cells.some((it, at) => it !== before[at]);
  }

  override render({ namespace, name, cells, isWide }: RowProps): VNode {
    return (
      <tr>
        <th scope="row">
          <ClusterLink namespace={namespace} name={name} tabIndex={-1} />
        </th>
        {cells.map((cell) => (
          <td>{square(cell, isWide)}</td>
        ))}
      </tr>
    );
  }
}

function square(cell: Cell | undefined, isWide: boolean): VNode | undefined {
  if (!cell) return undefined;
  const { fleet, cluster, state, version, message } = cell;
  const label = `${fleet} on ${cluster}: ${state}${version ? `, at ${version}` : ""}`;
  const title = message ? `${label}\n${message}` : label;
  return (
    <a class={state} href={pathOfCell(cell)} tabIndex={-1} aria-label={label} title={title}>
      <Icon tone={state} />
      {isWide && version}
    </a>
  );
}

const steps: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** Tab passes the matrix in one step, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const [step, from] = [
    steps[event.key],
    (event.target as Element).closest<HTMLTableCellElement>("td, th"),
  ];
  const { rows } = event.currentTarget as HTMLTableElement;
  if (!step || !from || event.altKey || event.metaKey) return;
  event.preventDefault();
  let [row, column] = [(from.parentElement as HTMLTableRowElement).rowIndex, from.cellIndex];
  for (;;) {
    const next = rows[(row += step[0])]?.cells[(column += step[1])];
    const link = next?.querySelector("a");
    if (link || !next) return link?.focus();
  }
}

export function Legend(): VNode {
  return (
    <span class="counts">
      {clusterStates.map((state) => (
        <span key={state} class={state}>
          <Icon tone={state} />
          {state}
        </span>
      ))}
    </span>
  );
}
