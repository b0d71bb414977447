// The schema of `notify`, which says whom a Fleet or a Manifest tells of which events.
import { z } from "zod";
import { objectName } from "../../sets/set-schema.js";

const notifyEvents = ["Halted", "RolledBack", "AwaitingApproval", "RolledOut", "Drifted"] as const;

const receiverSchema = z.object({
  secret: objectName.describe(
    "A Secret beside this resource, with the key address, and perhaps token and ca.crt.",
  ),
  events: z
    .array(z.enum(notifyEvents))
    .min(1)
    .max(notifyEvents.length)
    .optional()
    .describe("The events to send. By default all."),
  format: z
    .enum(["JSON", "Slack", "Teams"])
    .optional()
    .describe("By default Slack or Teams for an address of theirs, and otherwise JSON."),
});

export const notifySchema = z
  .array(receiverSchema)
  .max(10)
  .optional()
  .describe("Webhooks to tell of events. The controller must allow their hosts: --allow-notify.");

export type NotifyEvent = (typeof notifyEvents)[number];
export type Receiver = z.output<typeof receiverSchema>;
export type Format = NonNullable<Receiver["format"]>;

export function isNotifyEvent(type: string): type is NotifyEvent {
  return notifyEvents.some((it) => it === type);
}
