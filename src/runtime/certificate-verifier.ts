// Authenticates and authorizes an event's sender by its client certificate.
import type { X509Certificate } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { invalidInput, KeelsonError } from "../objects/errors.js";
import {
  certificatesIn,
  forwardedCertificate,
  hasName,
  isClientOf,
  isCurrent,
} from "./certificates.js";
import type { ChangeEvent } from "./change-event.js";
import type { EventVerifier } from "./event-request.js";
import { keyOf } from "./key.js";

/** Options of {@link certificateVerifier}. */
export interface CertificateVerifierOptions {
  /** The authorities of senders' certificates, as PEM text. For TLS it must include the root. */
  clientCa: string;
  /**
   * Take the certificate from the header `X-Forwarded-Client-Cert`, never from the connection. Its
   * own issuer must then be in `clientCa`. A certificate is no secret, so this is safe only if
   * nothing but a proxy that sets the header can reach the listener.
   */
  trustProxy?: boolean;
  /**
   * The name that a sender of this event must bear; undefined if nobody may send it. It is asked
   * only about senders whose certificate is trusted.
   */
  domainOf(this: void, event: ChangeEvent, signal: AbortSignal): Promise<string | undefined>;
}

/**
 * Accepts an event from a sender whose certificate is current, chains to `clientCa`, and has the
 * event's domain as a DNS, URI or IP name. Revocation is not checked.
 */
export function certificateVerifier(options: CertificateVerifierOptions): EventVerifier {
  const { trustProxy, domainOf } = options;
  const authorities = certificatesIn(options.clientCa);
  if (!authorities.some(({ ca }) => ca)) {
    const problem = "the client CA holds no authority's certificate in PEM form, or a damaged one";
    throw invalidInput(problem);
  }
  return {
    clientCa: trustProxy ? undefined : authorities.join(""),
    async verify(event, request, signal) {
      const certificate = trustProxy ? fromHeader(request, authorities) : fromConnection(request);
      // A connection can outlive the certificate that opened it.
      if (!isCurrent(certificate)) {
        throw unknownSender("its certificate has expired or is not valid yet");
      }
      const domain = await domainOf(event, signal);
      if (domain && hasName(certificate, domain)) return;
      const owner = keyOf({ metadata: event.owner });
      const why = domain ? `its certificate lacks the name ${domain}` : "no domain is registered";
      throw new KeelsonError("Forbidden", `the sender may not send events for ${owner}: ${why}`);
    },
  };
}

function fromConnection({ socket }: IncomingMessage): X509Certificate {
  if (!(socket instanceof TLSSocket)) throw unknownSender("it did not connect over TLS");
  const certificate = socket.getPeerX509Certificate();
  if (!certificate) throw unknownSender("it showed no certificate");
  if (socket.authorized) return certificate;
  throw unknownSender(`its certificate failed with ${String(socket.authorizationError)}`);
}

function fromHeader({ headers }: IncomingMessage, authorities: X509Certificate[]): X509Certificate {
  const pem = forwardedCertificate(String(headers["x-forwarded-client-cert"] ?? ""));
  const [certificate] = certificatesIn(pem ?? "");
  if (!certificate) {
    throw unknownSender("the last element of X-Forwarded-Client-Cert has no readable Cert");
  }
  if (authorities.some((issuer) => isClientOf(certificate, issuer))) return certificate;
  throw unknownSender("no current authority of the client CA issued its certificate for a client");
}

function unknownSender(why: string): KeelsonError {
  return new KeelsonError("Unauthorized", `the sender is unknown: ${why}`);
}
