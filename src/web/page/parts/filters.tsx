// The search box and the filters, whose values are in the address.
import type { VNode } from "preact";
import { clusterStates } from "../../../fleet/cluster-states.js";
import { setQuery, withQuery } from "../address.js";
import { Notice } from "./layout.js";
import { inWords } from "./status.js";

interface Props {
  query: URLSearchParams;
  hint: string;
  states?: readonly string[];
  /** The rows whose namespaces can be chosen. */
  among?: readonly { namespace: string }[];
}

export function isFiltered(query: URLSearchParams): boolean {
  return ["q", "state", "namespace"].some((it) => query.get(it));
}

export function Filters({ query, hint, states = clusterStates, among = [] }: Props): VNode {
  const chosen = query.get("namespace");
  const namespaces = new Set([...among.map((it) => it.namespace), ...(chosen ? [chosen] : [])]);
  const select = (key: string, values: readonly string[], label = (it: string) => it): VNode => (
    <select
      aria-label={inWords(key)}
      value={query.get(key) ?? ""}
      onChange={({ currentTarget }) => setQuery({ [key]: currentTarget.value })}
    >
      <option value="">Any {key}</option>
      {values.map((it) => (
        <option key={it} value={it}>
          {label(it)}
        </option>
      ))}
    </select>
  );
  return (
    <div class="filters" role="search">
      <input
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder={`Search ${hint}`}
        title="Press / to search"
        value={query.get("q") ?? ""}
        onInput={({ currentTarget }) => setQuery({ q: currentTarget.value })}
      />
      {select("state", states, inWords)}
      {(namespaces.size > 1 || chosen) && select("namespace", [...namespaces].sort())}
    </div>
  );
}

export function NoMatch(): VNode {
  return (
    <Notice title="Nothing matches">
      <a href={withQuery({ q: "", state: "", namespace: "" })}>Clear the search and the filters</a>
    </Notice>
  );
}
