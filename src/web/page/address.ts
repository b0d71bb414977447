// Reads and changes the address, which holds the view, the search and the filters.
import { useEffect, useState } from "preact/hooks";
import type { Cell } from "../protocol.js";

export interface Address {
  /** Such as `fleets`. Empty for the overview. */
  view: string;
  namespace?: string;
  name?: string;
  query: URLSearchParams;
}

export function pathTo(view: string, namespace: string, name: string): string {
  return `/${[view, namespace, name].map(encodeURIComponent).join("/")}`;
}

/** The set, or the Fleet if the cluster has no set yet. */
export function pathOfCell({ namespace, manifest, fleet = "" }: Cell): string {
  return manifest ? pathTo("manifests", namespace, manifest) : pathTo("fleets", namespace, fleet);
}

function announce(): void {
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The present address with these parameters changed. An empty one is left out. */
export function withQuery(changes: Record<string, string>): string {
  const url = new URL(location.href);
  for (const [key, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(key, value);
    else url.searchParams.delete(key);
  }
  return url.pathname + url.search;
}

/** Adds no step to the browser's history, as it is called for each typed letter. */
export function setQuery(changes: Record<string, string>): void {
  history.replaceState(null, "", withQuery(changes));
  announce();
}

function followLink(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || link.hash || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)
    return;
  event.preventDefault();
  if (link.pathname !== location.pathname) scrollTo(0, 0);
  if (link.href !== location.href) history.pushState(null, "", link.href);
  announce();
}

export function useAddress(): Address {
  const [, redraw] = useState({});
  useEffect(() => {
    addEventListener("popstate", () => redraw({}));
    addEventListener("click", followLink);
  }, []);
  // Kubernetes' names have nothing to escape, so an escape names nothing.
  const [, view = "", namespace, name] = location.pathname.split("/");
  return { view, namespace, name, query: new URLSearchParams(location.search) };
}
