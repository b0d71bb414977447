// The first view: what is failing, what is rolling out, and every Fleet on every cluster.
import type { VNode } from "preact";
import { groupBy } from "../../../objects/grouping.js";
import { count } from "../../../objects/phrases.js";
import { FailingFleet, FailingManifest, FailingSet, Outage, RolloutCard } from "../parts/cards.js";
import { Filters, isFiltered, NoMatch } from "../parts/filters.js";
import { Gaps, isKnown, stateOf } from "../parts/freshness.js";
import { Heading, Notice, Section } from "../parts/layout.js";
import { Legend, Matrix } from "../parts/matrix.js";
import { firstOf } from "../parts/text.js";
import { filtered, triage } from "../triage.js";
import type { ViewProps } from "./view.js";

const mostCards = 6;

export function Overview({ live, sortedRows, query }: ViewProps): VNode {
  const shown = filtered(sortedRows, query);
  const found = triage(shown);
  const failures = [
    ...found.fleets.map((it) => (
      <FailingFleet key={`fleet ${it.namespace}/${it.name}`} fleet={it} cells={live.rows.cells} />
    )),
    ...found.outages.map((it) => (
      <Outage key={`${it[0]?.namespace}/${it[0]?.cluster}`} cells={it} />
    )),
    ...found.manifests.map((it) => <FailingManifest cell={it} />),
    ...found.sets.map((it) => <FailingSet set={it} />),
  ];
  const rollouts = found.rollouts.map((it) => (
    <RolloutCard key={`${it.namespace}/${it.name}`} fleet={it} />
  ));
  const cells = groupBy(shown.cells, (it) => it.fleet && it.namespace);
  const matrices = [...groupBy(shown.fleets, (it) => it.namespace)].map(([namespace, fleets]) => (
    <Matrix key={namespace} fleets={fleets} cells={cells.get(namespace) ?? []} />
  ));
  const clusters = new Set(
    sortedRows.cells.flatMap((it) => (it.fleet ? `${it.namespace}/${it.cluster}` : [])),
  );
  const isComplete = isKnown(live, "fleets", "cells", "sets");
  const hasNoMatch =
    isFiltered(query) && [shown.fleets, shown.cells, shown.sets].flat().length === 0;
  const calm =
    isFiltered(query) || !isComplete ? "No failure among what is shown" : "No failure is reported";

  return (
    <>
      <Heading title="Overview">
        {sortedRows.fleets.length > 0 && clusters.size > 0 && (
          <span class="soft">
            {count(sortedRows.fleets.length, "Fleet")} on {count(clusters.size, "cluster")}
          </span>
        )}
        <Filters
          query={query}
          hint="Fleets, clusters, labels, causes"
          among={[...sortedRows.fleets, ...sortedRows.sets]}
        />
      </Heading>
      <Gaps live={live} needs={["fleets", "cells", "sets"]} />
      {hasNoMatch && <NoMatch />}
      {!hasNoMatch &&
        (isComplete ||
          sortedRows.fleets.length + sortedRows.cells.length + sortedRows.sets.length > 0) && (
          <div class="columns">
            <Cards title="Failing" cards={failures} noun="failure">
              <Notice tone={isComplete ? "ready" : "waiting"} title={calm} />
            </Cards>
            {sortedRows.fleets.length > 0 && (
              <Cards title="Rolling out" cards={rollouts} noun="rollout">
                <Notice title="No rollout is under way" />
              </Cards>
            )}
          </div>
        )}
      {matrices.length > 0 && (
        <Section title="Fleets by cluster" aside={<Legend />}>
          {matrices}
        </Section>
      )}
      {sortedRows.fleets.length === 0 && isKnown(live, "fleets") && (
        <Notice title="There are no Fleets">
          {stateOf(live, "fleets") === "NotInstalled" ? (
            <>
              They need the controller: run <code>keelson install</code>.{" "}
            </>
          ) : (
            <>
              Add a cluster with <code>keelson cluster add</code>, and apply a Fleet.{" "}
            </>
          )}
          <a href="/sets">See this cluster's {count(sortedRows.sets.length, "set")}</a>.
        </Notice>
      )}
    </>
  );
}

function Cards(props: { title: string; cards: VNode[]; noun: string; children: VNode }): VNode {
  const { title, cards, noun, children } = props;
  const [first, more] = firstOf(cards, mostCards, noun);
  return (
    <Section title={title} aside={cards.length > 0 && <span class="total">{cards.length}</span>}>
      {cards.length > 0 ? first : children}
      {more}
    </Section>
  );
}
