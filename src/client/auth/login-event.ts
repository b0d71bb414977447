// What a program is told about the exec plugins that log it in.

/** A step in one run of a kubeconfig's exec plugin. */
export type LoginEvent =
  | {
      /** The plugin starts or has ended. Until it ends, it may ask a person something. */
      type: "start" | "end";
      /** The plugin's command. */
      command: string;
      /** Whether it has the terminal. It then writes there itself, and has no `stderr` events. */
      interactive: boolean;
    }
  | {
      /** The plugin wrote to its standard error. */
      type: "stderr";
      /** The plugin's command. */
      command: string;
      /** As written, so not always whole lines. It may hold a code that a person must enter. */
      text: string;
    };

export type LoginListener = (event: LoginEvent) => void;
