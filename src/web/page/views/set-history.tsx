// A set's revisions, and the differences between any two.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ObjectDiff, Problem, SetRevision } from "../../protocol.js";
import { setQuery as setParameters, withQuery } from "../address.js";
import { Diffs } from "../parts/diffs.js";
import { Notice, Section, Table } from "../parts/layout.js";
import { Badge, inWords } from "../parts/status.js";
import { Cause, Time } from "../parts/text.js";
import { problemOf, request } from "../requests.js";

interface Props {
  revisions: SetRevision[];
  setQuery: string;
  query: URLSearchParams;
}

/** Unless the address names two revisions, it shows what the current one changed. */
export function SetHistory({ revisions, setQuery, query }: Props): VNode {
  const numbers = revisions.map(({ revision }) => String(revision));
  const pair = {
    from: query.get("from") ?? numbers.at(-2) ?? "",
    to: query.get("to") ?? numbers.at(-1) ?? "",
  };
  const select = (side: "from" | "to"): VNode => (
    <label>
      {inWords(side)}{" "}
      <select
        value={pair[side]}
        onChange={({ currentTarget }) => setParameters({ ...pair, [side]: currentTarget.value })}
      >
        {numbers.map((it) => (
          <option key={it} value={it}>
            #{it}
          </option>
        ))}
      </select>
    </label>
  );
  const rows = revisions.map(({ revision, outcome, source, message, user, time }, at) => (
    <tr key={revision}>
      <td class="fit">
        <Badge word={outcome} />
      </td>
      <td>
        <span class="name">#{revision}</span> {source}
        <Cause text={message} />
      </td>
      <td>{user}</td>
      <td class="fit">
        <Time at={time} />
      </td>
      <td class="fit">
        {at > 0 && (
          <a href={withQuery({ from: numbers[at - 1] ?? "", to: String(revision) })}>
            Changes in #{revision}
          </a>
        )}
      </td>
    </tr>
  ));
  const path = `diff?${setQuery}&${new URLSearchParams(pair)}`;
  return (
    <>
      <Section title="History">
        {rows.length > 0 ? (
          <Table columns={["Outcome", "Revision", "By", "Time", "Diff"]}>{rows.reverse()}</Table>
        ) : (
          <Notice title="It has no revisions">The next run that changes it stores one.</Notice>
        )}
      </Section>
      {pair.from && (
        <Section
          title="Changes"
          aside={
            <span class="filters">
              {select("from")}
              {select("to")}
            </span>
          }
        >
          <Changes key={path} path={path} />
        </Section>
      )}
    </>
  );
}

function Changes({ path }: { path: string }): VNode {
  const [result, setResult] = useState<ObjectDiff[] | Problem>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const left = new AbortController();
    request(path, { signal: left.signal })
      .then((response) => response.json() as Promise<ObjectDiff[]>)
      .then(setResult, (error: unknown) => setResult(problemOf(error)));
    return () => left.abort();
  }, [attempt]);
  if (!result) return <Notice tone="progressing" title="Comparing…" />;
  if (!Array.isArray(result)) {
    return (
      <Notice tone="warning" title="These revisions cannot be compared">
        <Cause text={result.message} />
        <button onClick={() => setAttempt(attempt + 1)}>Try again</button>
      </Notice>
    );
  }
  return result.length > 0 ? (
    <Diffs diffs={result} />
  ) : (
    <Notice title="They have the same objects" />
  );
}
