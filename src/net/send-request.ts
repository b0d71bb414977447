// Sends an HTTP/1.1 request only over the socket that was dialled for it.
import type { ClientRequest } from "node:http";
import { Socket } from "node:net";
import { KeelsonError } from "../objects/errors.js";

/**
 * Bun 1.3 ignores `createConnection`. It would send the request, with its credentials, in plain
 * text to localhost.
 */
export function sendOverDialled(request: ClientRequest, body?: Buffer | string): ClientRequest {
  return request.once("socket", (socket: unknown) => {
    if (socket instanceof Socket) return void request.end(body);
    const message = "this runtime's node:http ignores createConnection; upgrade it, or use Node";
    request.emit("error", new KeelsonError("InvalidConfig", message));
    request.destroy();
  });
}
