// The frames that every view uses: its heading, sections, tables and notices.
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Icon, type Tone } from "./status.js";

interface Titled {
  title: string;
  children?: ComponentChildren;
}

export function Heading({ title, kind, children }: Titled & { kind?: ComponentChildren }): VNode {
  useEffect(() => void (document.title = `${title} · Keelson`), [title]);
  return (
    <div class="heading">
      {kind && <p class="kind">{kind}</p>}
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export function Section(props: Titled & { aside?: ComponentChildren }): VNode {
  return (
    <section aria-label={props.title}>
      <div class="section-head">
        <h2>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

/** On a narrow screen each row becomes a block. */
export function Table(props: { columns: string[]; children: ComponentChildren }): VNode {
  return (
    <table class="list">
      <thead>
        <tr>
          {props.columns.map((it) => (
            <th key={it} scope="col">
              {it}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{props.children}</tbody>
    </table>
  );
}

/** Says why there is nothing to see, and what to do. */
export function Notice({ title, tone = "waiting", children }: Titled & { tone?: Tone }): VNode {
  return (
    <div class={`notice ${tone}`}>
      <Icon tone={tone} />
      <div>
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
    </div>
  );
}
