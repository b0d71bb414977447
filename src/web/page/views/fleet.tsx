// One Fleet: where its rollout stands, its clusters in groups, and its history.
import type { VNode } from "preact";
import { count } from "../../../objects/phrases.js";
import type { FleetRow, RolloutRow, StageRow } from "../../protocol.js";
import { Actions } from "../parts/actions.js";
import { setPathsOf } from "../parts/cards.js";
import { Filters, isFiltered, NoMatch } from "../parts/filters.js";
import { Gaps, isKnown } from "../parts/freshness.js";
import { Heading, Notice, Section, Table } from "../parts/layout.js";
import {
  Badge,
  FleetBadge,
  Icon,
  inWords,
  Progress,
  toneOf,
  toneOfFleet,
  type Tone,
} from "../parts/status.js";
import { Cause, Names, Revision, Time } from "../parts/text.js";
import { filtered } from "../triage.js";
import type { ViewProps } from "./view.js";

const mostNames = 12;

export function FleetPage({ live, sortedRows, namespace, name = "", query }: ViewProps): VNode {
  const fleet = live.rows.fleets.get(`${namespace}/${name}`);
  const cells = sortedRows.cells.filter((it) => it.namespace === namespace && it.fleet === name);
  const [shown] = filtered({ ...sortedRows, fleets: fleet ? [fleet] : [], cells }, query).fleets;
  return (
    <>
      <Heading title={name} kind={`Fleet in ${namespace}`}>
        {fleet && <FleetBadge fleet={fleet} />}
        {fleet && <Actions fleet={fleet} />}
      </Heading>
      <Gaps live={live} needs={["fleets", "cells"]} />
      {!fleet && isKnown(live, "fleets") && (
        <Notice title="There is no such Fleet here">
          It may have been deleted. <a href="/">See all Fleets</a>.
        </Notice>
      )}
      {fleet && (
        <>
          <Summary fleet={fleet} />
          <Stages fleet={fleet} />
          <Section
            title="Clusters"
            aside={<Filters query={query} hint="clusters, labels, causes" />}
          >
            {shown?.groups?.length ? (
              <Table columns={["State", "Clusters", "Revision", "Since"]}>
                {shown.groups.map((group) => (
                  <tr key={group.clusters[0]}>
                    <td class="fit">
                      <Badge word={group.state} />
                    </td>
                    <td>
                      <div class="line">
                        <span class="soft">
                          {count(group.clusters.length, "cluster")}
                          {group.stage && ` in ${group.stage}`}
                        </span>
                        <Names
                          names={group.clusters}
                          most={mostNames}
                          pathOf={setPathsOf(fleet, live.rows.cells)}
                        />
                      </div>
                      <Cause text={group.message} />
                    </td>
                    <td>{group.revision ? <Revision of={group} /> : "none yet"}</td>
                    <td class="fit">
                      <Time at={group.since} />
                    </td>
                  </tr>
                ))}
              </Table>
            ) : isFiltered(query) ? (
              <NoMatch />
            ) : (
              fleet.groups && (
                <Notice title="It has no cluster">
                  Give a cluster's Secret the labels that <code>spec.clusters</code> selects.
                </Notice>
              )
            )}
          </Section>
          <Section title="History">
            {fleet.history.toReversed().map((it) => (
              <Record rollout={it} />
            ))}
            {fleet.history.length === 0 && <Notice title="No rollout is recorded yet" />}
          </Section>
        </>
      )}
    </>
  );
}

function Summary({ fleet }: { fleet: FleetRow }): VNode {
  return (
    <div class={`card ${toneOfFleet(fleet)}`}>
      <Cause text={fleet.message} lines={6} />
      <Progress counts={fleet.counts} />
      <div class="line">
        <span class="soft">Newest</span>
        {fleet.revision ? <Revision of={fleet} /> : "none yet"}
        <span class="soft">· Last good</span>
        {fleet.lastGood ? <Revision of={fleet.lastGood} /> : "none yet"}
        <Time prefix="since" at={fleet.since} />
      </div>
    </div>
  );
}

/** A Fleet without stages is shown as one stage. */
function Stages({ fleet }: { fleet: FleetRow }): VNode | null {
  const [wave = 0, waves = 0] = fleet.wave?.split("/").map(Number) ?? [];
  const clusters = Object.values(fleet.counts).reduce((sum, it) => sum + it, 0);
  const state = fleet.revision === fleet.lastGood?.revision ? "Done" : "RollingOut";
  const only: StageRow = {
    name: "All clusters",
    state,
    waves,
    clusters,
    ready: fleet.counts.ready ?? 0,
  };
  const stages = fleet.stages.length > 0 ? fleet.stages : waves > 0 ? [only] : [];
  // The counts are then about the revision that the clusters have gone back to.
  if (stages.length === 0 || /^Roll(ed|ing)Back$/.test(fleet.reason)) return null;
  let passed = 0;
  return (
    <Section title="Stages and waves">
      <ol class="stages">
        {stages.map((stage) => {
          const isOpen = stage.state === "RollingOut";
          const tone = isOpen ? toneOfFleet(fleet) : toneOf(stage.state);
          const toneOfWave = (it: number): Tone =>
            stage.state === "Done" || (isOpen && it < wave)
              ? "ready"
              : isOpen && it === wave
                ? tone
                : "waiting";
          const numbers = Array.from({ length: stage.waves }, () => ++passed);
          return (
            <li key={stage.name} class={`card ${tone}`}>
              <div class="line">
                <h3>{stage.name}</h3>
                {isOpen ? <FleetBadge fleet={fleet} /> : <Badge word={stage.state} />}
              </div>
              <p class="soft">
                {stage.ready} of {count(stage.clusters, "cluster")} ready on the newest revision
              </p>
              <div class="line">
                {numbers.map((it) => (
                  <span
                    key={it}
                    title={toneOfWave(it)}
                    aria-current={isOpen && it === wave && "step"}
                  >
                    <Badge word={`Wave ${it}`} tone={toneOfWave(it)} />
                  </span>
                ))}
              </div>
            </li>
          );
        })}
      </ol>
    </Section>
  );
}

function Record({ rollout }: { rollout: RolloutRow }): VNode {
  return (
    <article class={`card ${toneOf(rollout.outcome)}`}>
      <div class="line">
        <h3>
          <Revision of={rollout} />
        </h3>
        <Badge word={rollout.outcome} />
      </div>
      <ol class="events">
        {rollout.events.map(({ type, time, message }) => (
          <li>
            <span class={`state ${toneOf(type)}`}>
              <Icon tone={toneOf(type)} />
              {inWords(type)}
            </span>
            <Cause text={message} />
            <Time at={time} />
          </li>
        ))}
      </ol>
    </article>
  );
}
