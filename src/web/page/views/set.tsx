// One set: the health of its objects, their drift, and its history.
import type { VNode } from "preact";
import { count } from "../../../objects/phrases.js";
import type { Cell, ObjectHealth, Problem, SetDetail } from "../../protocol.js";
import { pathTo, type Address } from "../address.js";
import { Diffs } from "../parts/diffs.js";
import { Heading, Notice, Section, Table } from "../parts/layout.js";
import { Badge } from "../parts/status.js";
import { Cause, ClusterLink, firstOf, Revision, Time } from "../parts/text.js";
import { SetHistory } from "./set-history.js";
import type { ViewProps } from "./view.js";

const mostRows = 50;
const order = ["Failed", "NotFound", "Unknown", "InProgress", "Terminating", "Current"];

/** How a request names the set of an address. Empty for any other view. */
export function setQueryOf({ view: kind, namespace, name }: Address): string {
  if (!namespace || !name || (kind !== "sets" && kind !== "manifests")) return "";
  return String(new URLSearchParams({ kind, namespace, name }));
}

export function SetPage(props: ViewProps): VNode {
  const { live, sortedRows, view, namespace, name = "", query } = props;
  const setQuery = setQueryOf(props);
  const { read, drift, problem } =
    live.set?.query === setQuery ? live.set.detail : ({} as SetDetail);
  const cell = sortedRows.cells.find(
    (it) => view === "manifests" && it.namespace === namespace && it.manifest === name,
  );
  // On the hub, a set's health includes its Manifest's, which has a card of its own here.
  const isOwnManifest = (it: ObjectHealth): boolean =>
    !!cell && it.kind === "Manifest" && it.namespace === namespace && it.name === name;
  const title = cell?.fleet ? `${cell.fleet} on ${cell.cluster}` : name;
  return (
    <>
      <Heading title={title} kind={cell ? <Origin cell={cell} /> : `Set in ${namespace}`}>
        {read && !problem && (
          <Badge
            word={read.healthy ? "Healthy" : "NotHealthy"}
            tone={read.healthy ? "ready" : "warning"}
          />
        )}
      </Heading>
      {cell && (
        <div class={`card ${cell.state}`}>
          <div class="line">
            <span class="soft">The controller reports</span>
            <Badge word={cell.state} />
            <Revision of={cell} />
            <Time prefix="since" at={cell.since} />
          </div>
          <Cause text={cell.message} lines={6} />
        </div>
      )}
      <div role="status">
        {problem && <Unread problem={problem} cell={cell} readAt={read?.at} />}
        {!problem && !read && <Notice tone="progressing" title="Reading the set…" />}
      </div>
      {read && (
        <div class={problem && "stale"}>
          <Objects objects={read.objects.filter((it) => !isOwnManifest(it))} />
          <Drift drift={drift} />
          <SetHistory revisions={read.revisions} setQuery={setQuery} query={query} />
        </div>
      )}
    </>
  );
}

function Origin({ cell: { namespace, fleet, cluster } }: { cell: Cell }): VNode {
  return (
    <>
      Set of {fleet ? <a href={pathTo("fleets", namespace, fleet)}>Fleet {fleet}</a> : "a Manifest"}{" "}
      in {namespace}, on <ClusterLink namespace={namespace} name={cluster} />
    </>
  );
}

function Unread(props: { problem: Problem; cell?: Cell; readAt?: string }): VNode {
  const { problem, cell, readAt } = props;
  const advice: Record<string, [title: string, advice: string]> = {
    Forbidden: [
      "You may not read this set",
      cell?.cluster
        ? `It takes the right to get the Secret ${cell.cluster} in ${cell.namespace}, whose kubeconfig must be able to read the set. Ask for that, or start keelson ui with your own --context for that cluster.`
        : "Ask for the right to read its objects, and the Secrets of its namespace.",
    ],
    NotFound: ["The set is not there", "It shows here as soon as it is applied."],
    InvalidInput: ["This address names no set", "Check its spelling."],
    InvalidConfig: [
      "The cluster's kubeconfig cannot be used",
      "Correct its Secret, or start keelson ui with your own --context for that cluster.",
    ],
  };
  const [title, next] = advice[problem.code] ?? [
    "The set's cluster cannot be read",
    "Check that this machine can reach it; keelson ui keeps trying.",
  ];
  return (
    <Notice tone={problem.code === "NotFound" ? "waiting" : "warning"} title={title}>
      {next}{" "}
      {readAt && (
        <>
          What follows is out of date: it was read <Time prefix="at" at={readAt} />.
        </>
      )}
      <Cause text={problem.message} />
    </Notice>
  );
}

function Objects({ objects }: { objects: ObjectHealth[] }): VNode {
  const sorted = objects.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  const [rows, more] = firstOf(sorted, mostRows, "object");
  const current = objects.filter(({ status }) => status === "Current").length;
  const totals = `${current} of ${count(objects.length, "object")} current`;
  return (
    <Section title="Objects" aside={<span class="soft">{totals}</span>}>
      <Table columns={["Health", "Object", "Namespace", "Why"]}>
        {rows.map(({ kind, namespace, name, status, message }) => (
          <tr key={`${kind}/${namespace}/${name}`}>
            <td class="fit">
              <Badge word={status} />
            </td>
            <td>
              <span class="soft">{kind}</span> <span class="name">{name}</span>
            </td>
            <td>{namespace}</td>
            <td>
              <Cause text={message} />
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </Section>
  );
}

function Drift({ drift }: Pick<SetDetail, "drift">): VNode {
  const diffs = Array.isArray(drift) ? drift : [];
  const key = diffs.length > 0 && <span class="soft">− as declared, + as it is live</span>;
  return (
    <Section title="Drift" aside={key}>
      {!drift ? (
        <Notice tone="progressing" title="Comparing with the current revision…" />
      ) : !Array.isArray(drift) ? (
        <Notice tone="warning" title="Drift is not known">
          <Cause text={drift.message} />
        </Notice>
      ) : diffs.length > 0 ? (
        <Diffs diffs={diffs} />
      ) : (
        <Notice tone="ready" title="Every object is as the current revision declares it" />
      )}
    </Section>
  );
}
