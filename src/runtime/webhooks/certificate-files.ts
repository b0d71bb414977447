// Reads a server's certificate and key from files, and follows their renewal.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { sleep } from "../../async/timers.js";
import { invalidInput, messageOf } from "../../objects/errors.js";
import type { Tls } from "../http-server.js";

/** Files are polled, since a watch on one is lost when the kubelet swaps the link above it. */
const pollInterval = 1000;

/** Calls `onRenewal` with each new pair until the signal fires. A lasting fault is reported once. */
export async function followKeyPair(
  folder: string,
  first: Tls,
  { onRenewal, onError }: { onRenewal: (pair: Tls) => void; onError: (error: unknown) => void },
  signal: AbortSignal,
): Promise<void> {
  let current = first;
  let fault: { message: string; polls: number } | undefined;
  for (;;) {
    await sleep(pollInterval, signal).catch(() => undefined);
    if (signal.aborted) return;
    try {
      const pair = await readKeyPair(folder, current);
      if (pair !== current) onRenewal((current = pair));
      fault = undefined;
    } catch (error) {
      const message = messageOf(error);
      if (fault?.message !== message) fault = { message, polls: 0 };
      // One poll may fall between the writes of the two files.
      if (++fault.polls === 2) onError(invalidInput(`${message}; the last good pair stays in use`));
    }
  }
}

/** Gives `current` itself if nothing differs. Rejects unless the files hold a whole chain and its key. */
export async function readKeyPair(folder: string, current?: Tls): Promise<Tls> {
  const [certFile, keyFile] = [join(folder, "tls.crt"), join(folder, "tls.key")];
  try {
    const [cert, key] = [await readFile(certFile, "utf8"), await readFile(keyFile, "utf8")];
    if (cert === current?.cert && key === current.key) return current;
    if (!cert.trimEnd().endsWith("-----")) throw new Error("the certificate is not whole PEM text");
    // OpenSSL alone would accept a key of another algorithm than the certificate's.
    if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) {
      throw new Error("the key is not the certificate's");
    }
    createSecureContext({ cert, key });
    return { cert, key };
  } catch (cause) {
    throw invalidInput(`cannot use ${certFile} and ${keyFile}: ${messageOf(cause)}`);
  }
}
