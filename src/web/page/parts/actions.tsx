// The buttons that steer a rollout, and the dialog that asks first.
import { createContext, type ComponentChildren, type VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../../objects/phrases.js";
import type { FleetAction, FleetRow, SteerRequest } from "../../protocol.js";
import { problemOf, request } from "../requests.js";
import { Notice } from "./layout.js";
import { Cause, Revision } from "./text.js";

/** The Fleet is as it was when the button was pressed, so that the action cannot slip to a newer revision. */
export interface Question {
  fleet: FleetRow;
  action: FleetAction;
}

/** Undefined while the page is not current. */
export const Ask = createContext<((question: Question) => void) | undefined>(undefined);

export const verbs: Record<FleetAction, string> = {
  promote: "Promote",
  pause: "Pause",
  resume: "Resume",
  retry: "Retry",
  rollback: "Roll back",
};

export function Actions({ fleet, only }: { fleet: FleetRow; only?: FleetAction[] }): VNode {
  const ask = useContext(Ask);
  const possible = (only ?? (Object.keys(verbs) as FleetAction[])).filter(
    (it) => fleet.actions[it],
  );
  return (
    <span class="actions">
      {possible.map((action) => (
        <button
          key={action}
          class={action === "promote" || action === "resume" ? "primary" : undefined}
          aria-label={`${verbs[action]} ${fleet.name}`}
          disabled={!ask}
          onClick={() => ask?.({ fleet, action })}
        >
          {verbs[action]}
        </button>
      ))}
    </span>
  );
}

function effectOf({ fleet: { actions, stages }, action }: Question): ComponentChildren {
  const clusters = stages.find(({ name }) => name === actions.promote)?.clusters ?? 0;
  return {
    promote: `It may then enter the stage ${actions.promote}, which has ${count(clusters, "cluster")}. The approval holds for no other revision.`,
    pause: "No further cluster gets it until you resume. Drift is still repaired.",
    resume: "Its rollout goes on where it stopped.",
    retry: "It is tried again where it failed. If it was rolled back, it starts at the first wave.",
    rollback: (
      <>
        Every cluster returns at once, without waves, to <Revision of={actions.rollback ?? {}} />.
      </>
    ),
  }[action];
}

export function Dialog(props: Question & { onClose: (isDone: boolean) => void }): VNode {
  const { fleet, action, onClose } = props;
  const { namespace, name, revision, actions } = fleet;
  const dialog = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ isSent?: boolean; refusal?: string }>({});
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function send(): void {
    const steering: SteerRequest = { namespace, name, action, revision, stage: actions.promote };
    setState({ isSent: true });
    request("steer", { method: "POST", body: JSON.stringify(steering) }).then(
      () => dialog.current?.close("done"),
      (error: unknown) => setState({ refusal: problemOf(error).message }),
    );
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      onClose={() => onClose(dialog.current?.returnValue === "done")}
    >
      <h2 id="question">
        {verbs[action]} {namespace}/{name}?
      </h2>
      <p>
        {revision ? (
          <>
            Revision: <Revision of={fleet} />
          </>
        ) : (
          "It has no revision yet."
        )}
      </p>
      <p>{effectOf(props)}</p>
      <div role="alert">
        {state.isSent && <Notice tone="progressing" title="Sent. Waiting for the controller…" />}
        {state.refusal && (
          <Notice tone="failed" title="That did not go through">
            <Cause text={state.refusal} />
          </Notice>
        )}
      </div>
      <div class="actions">
        <button onClick={() => dialog.current?.close()}>
          {state.isSent || state.refusal ? "Close" : "Cancel"}
        </button>
        <button
          class={action === "rollback" ? "danger" : "primary"}
          disabled={state.isSent}
          onClick={send}
        >
          {verbs[action]}
        </button>
      </div>
    </dialog>
  );
}
