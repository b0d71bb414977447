// Keeps a copy of the server's rows, from a stream that resumes where it broke.
import { useEffect, useState } from "preact/hooks";
import type { Rows, SetDetail, TableName, RowUpdate } from "../protocol.js";
import { problemOf, request } from "./requests.js";

export interface Live {
  link: "Connecting" | "Open" | "Lost" | "NoToken";
  /** When the server last spoke. */
  heardAt?: string;
  version: number;
  rows: { [T in TableName]: Map<string, Rows[T]> };
  set?: { query: string; detail: SetDetail };
}

/** The server speaks every two seconds. */
const longestSilence = 7000;
const retryDelay = 1000;

function emptyRows(): Live["rows"] {
  const [hub, feeds, fleets, cells, clusters, sets] = Array.from({ length: 6 }, () => new Map());
  return { hub, feeds, fleets, cells, clusters, sets } as Live["rows"];
}

/** `query` names the set to follow, if any. A hidden tab holds no connection, as there are few. */
export function useLive(query: string): Live {
  const [live] = useState<Live>(() => ({ link: "Connecting", version: 0, rows: emptyRows() }));
  const [, redraw] = useState({});
  useEffect(() => {
    let [following, frame] = [new AbortController(), 0];
    // Once a frame, so that a page that draws slowly does not fall behind the stream.
    const redrawSoon = (): void => {
      frame ||= requestAnimationFrame(() => ((frame = 0), redraw({})));
    };
    const start = (): void => {
      following.abort();
      following = new AbortController();
      if (!document.hidden) return void follow(live, query, redrawSoon, following.signal);
      if (live.link === "Open") live.link = "Connecting";
      redraw({});
    };
    start();
    document.addEventListener("visibilitychange", start);
    return () => {
      following.abort();
      document.removeEventListener("visibilitychange", start);
    };
  }, [query]);
  return live;
}

async function follow(
  live: Live,
  query: string,
  redraw: () => void,
  signal: AbortSignal,
): Promise<void> {
  live.set = undefined;
  while (!signal.aborted && live.link !== "NoToken") {
    let link: Live["link"] = "Lost";
    try {
      for await (const update of updates(`live?since=${live.version}&${query}`, signal)) {
        const isNews = live.link !== "Open" || update.changes.length > 0 || update.set;
        merge(live, update, query);
        if (isNews) redraw();
      }
    } catch (error) {
      if (problemOf(error).code === "NoToken") link = "NoToken";
    }
    if (signal.aborted) return;
    live.link = link;
    redraw();
    await new Promise((resolve) => setTimeout(resolve, retryDelay));
  }
}

function merge(live: Live, { version, changes, set }: RowUpdate, query: string): void {
  for (const [table, key, row] of changes) {
    const rows: Map<string, Rows[TableName]> = live.rows[table];
    if (row) rows.set(key, row);
    else rows.delete(key);
  }
  if (set) live.set = { query, detail: set };
  Object.assign(live, { link: "Open", heardAt: new Date().toISOString(), version });
}

async function* updates(path: string, given: AbortSignal): AsyncGenerator<RowUpdate> {
  const silence = new AbortController();
  let timer = 0;
  const expectMore = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), longestSilence);
  };
  try {
    expectMore();
    const { body } = await request(path, { signal: AbortSignal.any([given, silence.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; expectMore()) {
      const text = (await reader?.read())?.value;
      if (text === undefined || given.aborted) return;
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line) as RowUpdate;
    }
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}
