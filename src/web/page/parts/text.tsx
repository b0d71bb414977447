// Times, causes and names, as people read them.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { count } from "../../../objects/phrases.js";
import type { FleetRevision } from "../../protocol.js";
import { pathTo, withQuery } from "../address.js";

const units = [
  [86_400, "d"],
  [3600, "h"],
  [60, "min"],
] as const;

function ageOf(time: Date): string {
  const seconds = (Date.now() - time.getTime()) / 1000;
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [];
  return size ? `${Math.floor(seconds / size)} ${unit} ago` : "just now";
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The controller writes in UTC until when a rollout waits. */
const deadline = /(?<=\buntil )\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** Empty if it is no time. */
function formatted(time: Date): string {
  if (Number.isNaN(time.getTime())) return "";
  return (time.toDateString() === new Date().toDateString() ? clock : calendar).format(time);
}

/** The time by the clock, to compare with other records, and how long ago that was. */
export function Time({ at, prefix }: { at: string | undefined; prefix?: string }): VNode | null {
  const [, redraw] = useState({});
  useEffect(() => {
    const timer = setInterval(() => redraw({}), 15_000);
    return () => clearInterval(timer);
  }, []);
  const time = new Date(at ?? "");
  if (!formatted(time)) return null;
  return (
    <time dateTime={at} title={at}>
      {prefix} {formatted(time)} ({ageOf(time)})
    </time>
  );
}

export function Revision({ of }: { of: FleetRevision }): VNode {
  return (
    <span class="revision">
      {of.source && <span>{of.source} </span>}
      {of.revision && <code>{of.revision}</code>}
    </span>
  );
}

/** Such as `ImagePullBackOff: `, which tells the most and stands deep within a message. */
const reason = /\b((?:[A-Z]+[a-z]+){2,6})(?=: )/;

function withReasonsMarked(text: string): ComponentChildren {
  return text.split(reason).map((it, at) => (at % 2 === 1 ? <strong>{it}</strong> : it));
}

/** The first lines of a message, and the rest on request. */
export function Cause({ text = "", lines = 3 }: { text?: string; lines?: number }): VNode | null {
  const all = text.replace(deadline, (it) => formatted(new Date(it)) || it).split("\n");
  if (!text) return null;
  return (
    <div class="cause">
      {withReasonsMarked(all.slice(0, lines).join("\n"))}
      {all.length > lines && (
        <details>
          <summary>{count(all.length - lines, "more line")}</summary>
          {all.slice(lines).join("\n")}
        </details>
      )}
    </div>
  );
}

/** Links to the first few, and the rest on request. */
export function Names(props: {
  names: readonly string[];
  most: number;
  pathOf: (name: string) => string;
}): VNode {
  const { names, most, pathOf } = props;
  const [isOpen, setOpen] = useState(false);
  return (
    <span class="names">
      {(isOpen ? names : names.slice(0, most)).map((name) => (
        <a key={name} href={pathOf(name)}>
          {name}
        </a>
      ))}
      {names.length > most && (
        <button class="plain" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "fewer" : `and ${names.length - most} more`}
        </button>
      )}
    </span>
  );
}

export function ClusterLink(props: { namespace: string; name?: string; tabIndex?: number }): VNode {
  const { namespace, name, tabIndex } = props;
  if (!name) return <span>this cluster</span>;
  return (
    <a href={pathTo("clusters", namespace, name)} tabIndex={tabIndex}>
      {name}
    </a>
  );
}

/** Long lists are cut, with their worst first, unless the address has `all`. */
export function firstOf<T>(
  items: readonly T[],
  most: number,
  noun: string,
): [T[], ComponentChildren] {
  if (items.length <= most || new URLSearchParams(location.search).has("all"))
    return [[...items], null];
  const more = (
    <p class="more">
      <a href={withQuery({ all: "1" })}>Show all {count(items.length, noun)}</a>
    </p>
  );
  return [items.slice(0, most), more];
}
