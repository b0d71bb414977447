// Edits a live object by read, modify and write, and retries on conflict.
import { backoff } from "../../async/backoff.js";
import { sleep } from "../../async/timers.js";
import { ApiError } from "../../client/api-error.js";
import type { KubeClient } from "../../client/kube-client.js";
import { checkOptions } from "../../objects/check-options.js";
import type { Checked } from "../../objects/checked.js";
import { invalidInput, KeelsonError } from "../../objects/errors.js";
import { withField } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import type { Fields, KubeObject, ObjectHead } from "../../objects/kube-object.js";
import type { ObjectOf } from "../../objects/scheme.js";
import { isStale } from "../refusals.js";
import { draftOf, editsOf } from "./draft.js";
import { requestFor, type Edit } from "./edit-request.js";

export const defaultEditManager = "keelson-edit";

/** Names the object to edit. Whatever else it holds is ignored. */
export interface EditTarget {
  /** By default, the one that the scheme knows for the kind. */
  readonly apiVersion?: string;
  /** May be left out by an instance of a class that the scheme knows. */
  readonly kind?: string;
  /** The namespace is by default the context's, or `default`. */
  readonly metadata: { readonly name: string; readonly namespace?: string | undefined };
}

/** The type that an {@link EditTarget} is edited as: its kind's, or its own if it was read. */
export type Edited<T extends EditTarget> = string extends keyof ObjectOf<T>
  ? keyof T extends keyof ObjectHead
    ? KubeObject
    : "uid" extends keyof T["metadata"]
      ? T & ObjectHead
      : KubeObject
  : ObjectOf<T>;

/** Options of {@link ServerSideApplier.apply}. */
export interface EditOptions {
  /** The field manager of the changed fields. By default `keelson-edit`. */
  fieldManager?: string;
  /** Aborts the call. */
  signal?: AbortSignal;
}

/** An attempt fails only when another write succeeds, so this many editors at once all finish. */
const mostAttempts = 32;
const longestBackoff = 250;

/** Edits live objects, status included, without losing anyone's concurrent write. */
export class ServerSideApplier {
  readonly #client: KubeClient;

  /** @internal */
  constructor(client: KubeClient) {
    this.#client = client;
  }

  /**
   * Reads the live object, lets `change` edit a copy in place, and writes what changed. It takes
   * over the changed fields, keeps those it had, and removes what `change` removed, whoever owned
   * it. If `change` throws or changes nothing, nothing is written.
   *
   * @remarks
   * After a concurrent write it reads again and calls `change` again, up to 32 times in all, and
   * then rejects with `Conflict`. No edit is made twice: if the answer to a write is lost and the
   * object has changed, it rejects with a `Conflict` that is not `retryable`. A status subresource
   * is a second write, made last.
   *
   * @returns The object as the server has it afterwards.
   */
  async apply<const T extends EditTarget>(
    object: Checked<T>,
    change: (draft: Edited<T>) => unknown,
    options: EditOptions = {},
  ): Promise<Edited<T>> {
    checkOptions(options, { fieldManager: [], signal: [] });
    const { fieldManager = defaultEditManager, signal } = options;
    if (!object?.metadata?.name || typeof change !== "function") {
      const message = "an edit takes { kind, metadata: { name } }, and a function that changes it";
      throw invalidInput(message);
    }
    const kind = this.#client.scheme.kindOf(object);
    const { subresources } = await this.#client.discovery.require(kind, { signal });
    const name = { name: object.metadata.name, namespace: object.metadata.namespace, signal };
    // Once the main resource is written, a retry passes `change` that object with the newer status.
    let written: KubeObject | undefined;

    for (let attempt = 1; ; attempt++) {
      let live = await this.#client.get(kind, name);
      if (written?.metadata.uid !== live.metadata.uid) written = undefined;
      const before = written ? withField(written, ["status"], live.status) : live;
      const after = await draftOf(before, change as (draft: KubeObject) => unknown);
      const { main, status } = editsOf(before, after, subresources.includes("status"));
      try {
        if (main && !written) {
          live = await this.#write(live, main, { fieldManager, signal });
          written = before;
        }
        if (status) live = await this.#write(live, status, { fieldManager, signal });
        return live as Edited<T>;
      } catch (error) {
        if (!(error instanceof ApiError && isStale(error))) throw error;
        if (error.afterRetry || attempt === mostAttempts) throw conflict(live, error);
      }
      await sleep(Math.random() * backoff(5, attempt, longestBackoff), signal);
    }
  }

  /** Writes with UID and resourceVersion preconditions, so an apply cannot create the object. */
  #write(
    live: KubeObject,
    edit: Edit,
    options: EditOptions & { fieldManager: string },
  ): Promise<KubeObject> {
    const { apiVersion, kind } = live;
    const { name, namespace, uid, resourceVersion } = live.metadata;
    const { type, body } = requestFor(live, edit, options.fieldManager);
    const metadata = { ...(body.metadata as Fields), name, namespace, uid, resourceVersion };
    const pinned = { ...body, apiVersion, kind, metadata };
    const how = { ...options, subresource: edit.subresource };
    return type === "apply"
      ? this.#client.apply(pinned, { ...how, force: true })
      : this.#client.patch(live, { ...how, name, namespace, type, patch: pinned });
  }
}

function conflict(live: KubeObject, cause: ApiError): KeelsonError {
  const object = refOf(live);
  const why = cause.afterRetry
    ? "the API server's response was lost, so the edit may or may not have been made; read the object to see"
    : `the edit conflicted with other writes ${mostAttempts} times in a row; try again later`;
  const details = { object, cause, retryable: !cause.afterRetry };
  return new KeelsonError("Conflict", `${subjectOf(object)}: ${why}`, details);
}
