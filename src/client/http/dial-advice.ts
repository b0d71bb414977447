// Says what to change in a kubeconfig when its server cannot be dialled.
import { DialError } from "../../net/dial-error.js";
import { trustAdvice } from "../../net/trust.js";
import { messageOf } from "../../objects/errors.js";
import { configError, type Access } from "../config/connection-config.js";
import { NetworkError } from "./connection.js";

/** Only a fault of the network is worth a retry. */
export function withAdvice(error: unknown, { authority }: Access): unknown {
  if (!(error instanceof DialError)) return error;
  const { fault, message, cause } = error;
  if (fault === "network") return new NetworkError(message, "connecting", cause);
  const advice = {
    authority: authority
      ? "; check the kubeconfig's certificate-authority, or fetch the kubeconfig again"
      : `; set certificate-authority in the kubeconfig, ${trustAdvice}`,
    name: `; set tls-server-name in the kubeconfig to a name that it bears (${messageOf(cause)})`,
    scheme: "; check the scheme and port",
    proxy: "",
  };
  return configError(message + advice[fault], { cause });
}
