// Tells whether what is shown is current and complete, and if not, why and what to do.
import type { VNode } from "preact";
import type { FeedState } from "../../protocol.js";
import type { Live } from "../live.js";
import { Notice } from "./layout.js";
import { Cause, Time } from "./text.js";

const kinds = {
  fleets: { noun: "Fleets", resource: "fleets.keelson.dev" },
  cells: { noun: "Manifests", resource: "manifests.keelson.dev" },
  clusters: { noun: "clusters", resource: "secrets" },
  sets: { noun: "sets", resource: "secrets" },
};

type FeedName = keyof typeof kinds;

export function stateOf({ rows }: Live, kind: FeedName): FeedState["state"] {
  return rows.feeds.get(kind)?.state ?? "Loading";
}

/** Whether an empty table means that there is nothing. */
export function isKnown(live: Live, ...some: FeedName[]): boolean {
  return isCurrent(live) && some.every((it) => /Live|NotInstalled/.test(stateOf(live, it)));
}

function outageOf({ rows }: Live): FeedState | undefined {
  return [...rows.feeds.values()].find(({ state }) => state === "Disconnected");
}

export function isCurrent(live: Live): boolean {
  return live.link === "Open" && !outageOf(live);
}

export function Connection({ live }: { live: Live }): VNode | null {
  const outage = outageOf(live);
  if (live.link === "NoToken") {
    return (
      <Notice tone="failed" title="This page needs its token">
        Open the address that <code>keelson ui</code> printed. Each start prints a new one.
      </Notice>
    );
  }
  if (live.link === "Lost") {
    return (
      <Notice tone="failed" title="Disconnected from keelson ui">
        Nothing here has been updated <Time prefix="since" at={live.heardAt} />. If{" "}
        <code>keelson ui</code> has ended, start it again and open the address that it prints.
      </Notice>
    );
  }
  if (!outage) return null;
  return (
    <Notice tone="failed" title="Disconnected from the cluster">
      Nothing here is known to be current <Time prefix="since" at={outage.since} />. Check your
      network and your login; keelson ui keeps trying.
      <Cause text={outage.problem?.message} />
    </Notice>
  );
}

/** Names the kinds that a view needs and lacks. */
export function Gaps({ live, needs }: { live: Live; needs: FeedName[] }): VNode {
  const among = (test: (feed: FeedState) => unknown): FeedName[] =>
    needs.filter((it) => test(live.rows.feeds.get(it) ?? { state: "Loading" }));
  const nouns = (some: FeedName[]): string =>
    new Intl.ListFormat("en").format(some.map((it) => kinds[it].noun));
  const chosen = live.rows.hub.get("")?.namespace;
  const [loading, forbidden, narrowed] = [
    among(({ state }) => state === "Loading" && /Open|Connecting/.test(live.link)),
    among(({ state }) => state === "Forbidden"),
    among(({ namespace }) => namespace && !chosen),
  ];
  return (
    <div role="status">
      {loading.length > 0 && <Notice tone="progressing" title={`Loading ${nouns(loading)}…`} />}
      {forbidden.length > 0 && (
        <Notice tone="warning" title={`You may not list ${nouns(forbidden)}`}>
          Start <code>keelson ui -n NAMESPACE</code> with a namespace of yours, or ask for the right
          to get, list and watch{" "}
          {[...new Set(forbidden.map((it) => kinds[it].resource))].join(", ")}
          .
          <Cause text={live.rows.feeds.get(forbidden[0] ?? "")?.problem?.message} />
        </Notice>
      )}
      {narrowed[0] && (
        <Notice title={`Only the namespace ${live.rows.feeds.get(narrowed[0])?.namespace}`}>
          You may not list {nouns(narrowed)} in all namespaces. For another, start{" "}
          <code>keelson ui -n NAMESPACE</code>.
        </Notice>
      )}
    </div>
  );
}
