// Sends the page's requests, with the token.
import type { Problem } from "../protocol.js";

const storageKey = "keelson-token";

/** Unlike a cookie, this storage belongs to one port. It lets a link open in another tab. */
function storedToken(fresh?: string): string {
  try {
    if (fresh) localStorage.setItem(storageKey, fresh);
    return localStorage.getItem(storageKey) ?? "";
  } catch {
    return fresh ?? "";
  }
}

/** Moves the token out of the address, so that no copied link, bookmark or Back has it. */
function takeToken(): string {
  const given = new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined;
  if (given) history.replaceState(null, "", location.pathname + location.search);
  return storedToken(given);
}

const token = takeToken();

/** A new token means a new server, to which the rows of the old one mean nothing. */
function reloadIfReplaced(): void {
  const newest = takeToken();
  if (newest && newest !== token) location.reload();
}
addEventListener("hashchange", reloadIfReplaced);
addEventListener("storage", reloadIfReplaced);

class RequestError extends Error implements Problem {
  readonly code: string;

  constructor({ code, message }: Problem) {
    super(message);
    this.code = code;
  }
}

export function problemOf(error: unknown): Problem {
  const message = "keelson ui did not answer; check that it still runs";
  return error instanceof RequestError ? error : { code: "NoAnswer", message };
}

export async function request(path: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`/api/${path}`, { ...init, headers });
  if (!response.ok) throw new RequestError((await response.json()) as Problem);
  return response;
}
