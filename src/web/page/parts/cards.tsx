// The overview's cards. Each says what, where, since when, and why.
import type { ComponentChildren, VNode } from "preact";
import { count } from "../../../objects/phrases.js";
import type { Cell, FleetRow, SetRow } from "../../protocol.js";
import { pathOfCell, pathTo } from "../address.js";
import { isTrouble } from "../triage.js";
import { Actions } from "./actions.js";
import {
  Badge,
  FleetBadge,
  Icon,
  inWords,
  Progress,
  toneOf,
  toneOfFleet,
  type Tone,
} from "./status.js";
import { Cause, ClusterLink, Names, Revision, Time } from "./text.js";

const mostGroups = 3;
const mostNames = 4;

const minuteOf = (time = ""): string => time.slice(0, 16);

interface CardProps {
  tone: Tone;
  name: string;
  path: string;
  kind: string;
  badge: VNode;
  since: string | undefined;
  children: ComponentChildren;
}

function Card({ tone, name, path, kind, badge, since, children }: CardProps): VNode {
  return (
    <article class={`card ${tone}`}>
      <div class="line">
        <h3>
          <a href={path}>{name}</a>
        </h3>
        {badge}
        <span class="soft">{kind}</span>
        <Time prefix="since" at={since} />
      </div>
      {children}
    </article>
  );
}

function FleetCard(props: { fleet: FleetRow; children: ComponentChildren }): VNode {
  const { fleet, children } = props;
  const { namespace, name, since } = fleet;
  const [path, badge] = [pathTo("fleets", namespace, name), <FleetBadge fleet={fleet} />];
  return (
    <Card {...{ name, path, badge, since }} tone={toneOfFleet(fleet)} kind={namespace}>
      {children}
    </Card>
  );
}

/** Leads to the Fleet's set on a cluster, or to the cluster if it has no set yet. */
export function setPathsOf(fleet: FleetRow, cells: ReadonlyMap<string, Cell>) {
  return (cluster: string): string => {
    const cell = cells.get(`${fleet.namespace}/${fleet.name}/${cluster}`);
    return cell?.manifest ? pathOfCell(cell) : pathTo("clusters", fleet.namespace, cluster);
  };
}

export function FailingFleet(props: { fleet: FleetRow; cells: ReadonlyMap<string, Cell> }): VNode {
  const { fleet, cells } = props;
  const groups = fleet.groups?.filter((it) => isTrouble(it) && it.state !== "unreachable") ?? [];
  const rest = groups.slice(mostGroups).flatMap(({ clusters }) => clusters).length;
  // These messages only repeat what the clusters say.
  const isRepeated = groups.length > 0 && /^(Halted|ClustersFailed|Drifted)$/.test(fleet.reason);
  return (
    <FleetCard fleet={fleet}>
      {!isRepeated && <Cause text={fleet.message} lines={groups.length > 0 ? 1 : 3} />}
      {groups.slice(0, mostGroups).map((group) => (
        <div key={group.clusters[0]} class="group">
          <div class="line">
            <span class={`state ${group.state}`}>
              <Icon tone={group.state} />
              {inWords(group.state)} on
            </span>
            <Names names={group.clusters} most={mostNames} pathOf={setPathsOf(fleet, cells)} />
            {minuteOf(group.since) !== minuteOf(fleet.since) && (
              <Time prefix="since" at={group.since} />
            )}
          </div>
          <Cause text={group.message} />
        </div>
      ))}
      {rest > 0 && <p class="soft">And {count(rest, "cluster")} with other causes.</p>}
      <div class="line">
        <Revision of={fleet} />
        {fleet.reason === "Halted" && <Place fleet={fleet} />}
        <Actions fleet={fleet} only={fleet.state === "Error" ? ["retry", "rollback"] : []} />
      </div>
    </FleetCard>
  );
}

export function Outage({ cells }: { cells: Cell[] }): VNode {
  const [{ namespace, cluster: name = "", message }] = cells as [Cell];
  const [since] = cells.flatMap((it) => it.since ?? []).sort();
  const paths = new Map(cells.map((it) => [it.fleet ?? it.manifest ?? "", pathOfCell(it)]));
  const [path, badge] = [pathTo("clusters", namespace, name), <Badge word="unreachable" />];
  return (
    <Card {...{ name, path, badge, since }} tone="unreachable" kind={`cluster of ${namespace}`}>
      <Cause text={message} />
      <div class="line">
        <span class="soft">Affects</span>
        <Names names={[...paths.keys()]} most={mostNames} pathOf={(it) => paths.get(it) ?? ""} />
      </div>
    </Card>
  );
}

export function FailingManifest({ cell }: { cell: Cell }): VNode {
  const { namespace, manifest: name = "", cluster, state, since, message } = cell;
  const [path, badge] = [pathOfCell(cell), <Badge word={state} />];
  return (
    <Card {...{ name, path, badge, since }} tone={state} kind={`Manifest in ${namespace}`}>
      <Cause text={message} />
      <p class="soft">
        On <ClusterLink namespace={namespace} name={cluster} />
      </p>
    </Card>
  );
}

export function FailingSet({ set }: { set: SetRow }): VNode {
  const { namespace, name, outcome, updatedAt: since, revision, cause } = set;
  const [path, badge] = [pathTo("sets", namespace, name), <Badge word={outcome} />];
  return (
    <Card {...{ name, path, badge, since }} tone={toneOf(outcome)} kind={`set in ${namespace}`}>
      <Cause text={cause ?? `The run of revision ${revision} failed. Open the set to see why.`} />
    </Card>
  );
}

function Place({ fleet }: { fleet: FleetRow }): VNode {
  const stage = fleet.stages.find(({ state }) => state !== "Done")?.name;
  const place = [
    stage && `stage ${stage}`,
    fleet.wave && `wave ${fleet.wave.replace("/", " of ")}`,
  ];
  return <span class="soft">{place.filter(Boolean).join(", ")}</span>;
}

export function RolloutCard({ fleet }: { fleet: FleetRow }): VNode {
  return (
    <FleetCard fleet={fleet}>
      <Cause text={fleet.message} lines={2} />
      <Progress counts={fleet.counts} />
      <div class="line">
        <Revision of={fleet} />
        <Place fleet={fleet} />
        <Actions fleet={fleet} only={["promote", "pause", "resume"]} />
      </div>
    </FleetCard>
  );
}
