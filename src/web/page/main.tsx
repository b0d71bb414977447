// The page's frame: navigation, the state of the connection, and the view that the address names.
import { render, type VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useAddress } from "./address.js";
import { useLive, type Live } from "./live.js";
import { Ask, Dialog, verbs, type Question } from "./parts/actions.js";
import { Connection, isCurrent } from "./parts/freshness.js";
import { Heading, Notice } from "./parts/layout.js";
import { Badge } from "./parts/status.js";
import { naturally, type SortedRows } from "./triage.js";
import { Clusters, ClusterPage } from "./views/clusters.js";
import { FleetPage } from "./views/fleet.js";
import { Overview } from "./views/overview.js";
import { setQueryOf, SetPage } from "./views/set.js";
import { Sets } from "./views/sets.js";
import type { ViewProps } from "./views/view.js";

const views = new Map<string, (props: ViewProps) => VNode>([
  ["", Overview],
  ["fleets", Overview],
  ["fleets/one", FleetPage],
  ["clusters", Clusters],
  ["clusters/one", ClusterPage],
  ["sets", Sets],
  ["sets/one", SetPage],
  ["manifests/one", SetPage],
]);

const tabs = { "": "Overview", clusters: "Clusters", sets: "Sets" };

function NoView(): VNode {
  return (
    <>
      <Heading title="Not found" />
      <Notice title="Nothing has this address">
        <a href="/">Go to the overview</a>.
      </Notice>
    </>
  );
}

function sortedRowsOf({ rows }: Live): SortedRows {
  const sorted = <T,>(table: Map<string, T>): T[] =>
    [...table].sort(([a], [b]) => naturally.compare(a, b)).map(([, row]) => row);
  const [fleets, clusters, sets] = [sorted(rows.fleets), sorted(rows.clusters), sorted(rows.sets)];
  return { fleets, clusters, sets, cells: [...rows.cells.values()] };
}

function App(): VNode {
  const address = useAddress();
  const live = useLive(setQueryOf(address));
  const sortedRows = useMemo(() => sortedRowsOf(live), [live.version]);
  const [question, ask] = useState<Question>();
  const [done, setDone] = useState("");
  const View = views.get(address.name ? `${address.view}/one` : address.view) ?? NoView;
  const [hub, isLive, path] = [live.rows.hub.get(""), isCurrent(live), location.pathname];

  // As after loading a page, the keyboard and a screen reader go on from its start.
  const [main, firstPath] = [useRef<HTMLElement>(null), useRef<string | undefined>(path)];
  useEffect(() => {
    if (firstPath.current !== path) main.current?.focus({ preventScroll: true });
    firstPath.current = undefined;
  }, [path]);

  const onClose = (isDone: boolean): void => {
    setDone(isDone && question ? `${verbs[question.action]} ${question.fleet.name}: done` : "");
    ask(undefined);
  };
  return (
    <Ask.Provider value={isLive ? ask : undefined}>
      <header>
        <a class="brand" href="/">
          <img src="/icon.svg" alt="" width="24" height="24" />
          Keelson
        </a>
        <nav aria-label="Views">
          {Object.entries(tabs).map(([view, title]) => (
            <a key={view} href={`/${view}`} aria-current={path === `/${view}` && "page"}>
              {title}
            </a>
          ))}
        </nav>
        <span class="context">
          {[hub?.context, hub?.namespace].filter(Boolean).join(" / ")}
          {isLive ? (
            <Badge word="Live" tone="ready" />
          ) : live.link === "Connecting" ? (
            <Badge word="Connecting" />
          ) : (
            <Badge word="NotLive" tone="failed" />
          )}
        </span>
      </header>
      <main ref={main} tabIndex={-1}>
        <div role="alert" class="connection">
          <Connection live={live} />
        </div>
        <div class={isLive ? undefined : "stale"}>
          <View key={path} {...address} live={live} sortedRows={sortedRows} />
        </div>
        <p role="status" class="unseen">
          {done}
        </p>
        {question && <Dialog {...question} onClose={onClose} />}
      </main>
    </Ask.Provider>
  );
}

addEventListener("keydown", (event) => {
  const search = document.querySelector<HTMLInputElement>("input[type=search]");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !search || event.target === search)
    return;
  event.preventDefault();
  search.focus();
});

render(<App />, document.body);
