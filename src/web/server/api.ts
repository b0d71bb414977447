// Answers the page's three requests: the live stream, a diff of two revisions, and an action.
import type { IncomingMessage, ServerResponse } from "node:http";
import { z } from "zod";
import { fleetActions, steerFleet } from "../../controller/fleet/steering/actions.js";
import { KeelsonError } from "../../objects/errors.js";
import { longestName } from "../../objects/identity.js";
import type { Board } from "../live/board.js";
import { Wakeup } from "../live/wakeup.js";
import type { SetDetail, SteerRequest, RowUpdate } from "../protocol.js";
import { diffOfRevisions } from "../sets/differences.js";
import { followSet } from "../sets/follow-set.js";
import { withSetAt, type Clusters } from "../sets/open-set.js";
import { parsed, readBody, sendJson, sendLine } from "./replies.js";

export interface Call extends Clusters {
  board: Board;
  request: IncomingMessage;
  response: ServerResponse;
  url: URL;
  /** Fires when the response has closed. */
  signal: AbortSignal;
}

const heartbeat = 2000;
const diffTimeout = 30_000;

const name = z.string().min(1).max(longestName);
const number = z.coerce.number().int().min(0);
const setSchema = z.object({ kind: z.enum(["sets", "manifests"]), namespace: name, name });
const steeringSchema: z.ZodType<SteerRequest> = z
  .object({
    namespace: name,
    name,
    action: z.enum(fleetActions),
    revision: name.optional(),
    stage: name.optional(),
  })
  // A Fleet can be paused before it has a revision.
  .refine((it) => it.revision ?? ["pause", "resume"].includes(it.action), { path: ["revision"] });

export async function answer(call: Call): Promise<void> {
  const { request, response, url, hub, signal } = call;
  const query = Object.fromEntries(url.searchParams);
  switch (`${request.method} ${url.pathname}`) {
    case "GET /api/live":
      return stream(call, query);
    case "GET /api/diff": {
      const { from, to, ...set } = parsed(setSchema.extend({ from: number, to: number }), query);
      const objects = await withSetAt(call, set, signal, (set) =>
        diffOfRevisions(set, [from, to], { signal, timeout: diffTimeout }),
      );
      return sendJson(response, 200, objects);
    }
    case "POST /api/steer":
      await steerFleet(hub.client, { ...parsed(steeringSchema, await readBody(request)), signal });
      return sendJson(response, 200, {});
    default:
      throw new KeelsonError("NotFound", "there is no such request");
  }
}

/** A browser opens only six connections to a host, so one carries the board and the open set. */
async function stream(call: Call, query: Record<string, string>): Promise<never> {
  const { board, response, signal } = call;
  let { since: version } = parsed(z.object({ since: number.default(0) }), query);
  let unsent: SetDetail | undefined;
  const wakeup = new Wakeup();
  if (query.kind !== undefined) {
    const publish = (detail: SetDetail): void => ((unsent = detail), wakeup.wake());
    followSet(call, parsed(setSchema, query), publish, signal).catch(() => response.destroy());
  }
  board.subscribe(wakeup.wake, signal);
  for (; ; await wakeup.wait(signal, heartbeat)) {
    const changes = board.changesSince(version);
    const update: RowUpdate = { version: board.version, changes, set: unsent };
    [version, unsent] = [board.version, undefined];
    await sendLine(response, update, signal);
  }
}
