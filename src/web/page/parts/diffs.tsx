// Shows how objects differ, field by field.
import type { VNode } from "preact";
import type { ObjectDiff } from "../../protocol.js";
import { Time } from "./text.js";

const mostOpen = 10;
const marks: Record<string, string> = { "+": "added", "-": "removed" };

export function Diffs({ diffs }: { diffs: ObjectDiff[] }): VNode {
  return (
    <>
      {diffs.map(({ subject, change, fields }, at) => (
        <details key={subject} class="diff" open={at < mostOpen && change === "Changed"}>
          <summary>
            <strong>{subject}</strong> <span class="soft">{change}</span>
          </summary>
          {fields.map(({ field, manager, time, lines }) => (
            <div key={field}>
              <div class="line">
                <code>{field}</code>
                {manager && (
                  <span class="soft">
                    {lines.length > 0 ? "set" : "added"} by {manager} <Time prefix="at" at={time} />
                  </span>
                )}
              </div>
              <pre>
                {lines.map((line) => (
                  <span
                    class={marks[line.charAt(0)]}
                  >{`${line.charAt(0)} ${line.slice(1)}\n`}</span>
                ))}
              </pre>
            </div>
          ))}
        </details>
      ))}
    </>
  );
}
