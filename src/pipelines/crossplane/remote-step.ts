import { isIP } from "node:net";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { Client, credentials, logVerbosity, type ServiceError, setLogVerbosity, status } from "@grpc/grpc-js";
import { failure } from "../../diagnostics/diagnostic.js";
import { errorMessage } from "../../diagnostics/system-error.js";
import { MEGABYTE } from "../../documents/limits.js";
import type { Version } from "../protocol.js";
import { redactedFailure, withMaskedMessages } from "../redaction.js";
import type { StepFunction } from "../step.js";
import { type Certificates, methodOf } from "./service.js";
import { decode, encode } from "./wire.js";

const MOST_MEGABYTES = 64;

export interface RemoteFunction {
  readonly address: string;
  /** Undefined for no TLS. */
  readonly certificates: Certificates | undefined;
  readonly seconds: number;
}

/** Calls any Crossplane function over gRPC. Its response is not merged, so it may remove what earlier steps desired. */
export const remoteStep =
  ({ address, certificates: tls, seconds }: RemoteFunction): StepFunction =>
  async (request, { confidential = null }) => {
    setLogVerbosity(logVerbosity.NONE);
    let client: Client | undefined;
    const call = (version: Version): Promise<Buffer> =>
      new Promise((resolve, reject) => {
        const { path, requestSerialize, responseDeserialize } = methodOf(version);
        // gRPC sends the deadline to the function too, so it is in real time.
        const deadline = Date.now() + seconds * 1000;
        client?.makeUnaryRequest(
          path,
          requestSerialize,
          responseDeserialize,
          encode("RunFunctionRequest", request),
          { deadline },
          (error, bytes) => (error ? reject(error) : resolve(bytes as Buffer)),
        );
      });
    try {
      client = connect(address, tls);
      const bytes = await call("v1").catch((error: ServiceError) =>
        error.code === status.UNIMPLEMENTED ? call("v1beta1") : Promise.reject(error),
      );
      return withMaskedMessages(decode("RunFunctionResponse", bytes), [request, confidential]);
    } catch (error) {
      const { code, details = errorMessage(error) } = error as Partial<ServiceError>;
      const message = `The function at ${address} failed: ${details.replace(/\s*Resolution note:.*/s, "")}`;
      throw redactedFailure(
        failure("function-failed", message, { hint: hintFor(code, details, tls !== undefined) }),
        request,
        confidential,
      );
    } finally {
      client?.close();
    }
  };

function connect(address: string, tls: Certificates | undefined): Client {
  const options = {
    "grpc.max_receive_message_length": MOST_MEGABYTES * MEGABYTE,
    // The request may hold secrets, and goes only where the user said.
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
  };
  if (tls === undefined) return new Client(address, credentials.createInsecure(), options);
  const host = address.replace(/^(dns|ipv[46]):(.*\/)?|:\d+$/g, "").replace(/^\[|\]$/g, "");
  if (isIP(host) === 0) return new Client(address, credentials.createSsl(tls.ca, tls.key, tls.cert), options);
  // grpc-js always sends a server name, which TLS forbids to be an IP address. The certificate must still have that address.
  const checks = { checkServerIdentity: (_name: string, peer: PeerCertificate) => checkServerIdentity(host, peer) };
  return new Client(address, credentials.createSsl(tls.ca, tls.key, tls.cert, checks), {
    ...options,
    "grpc.ssl_target_name_override": "unnamed.invalid",
  });
}

/** gRPC gives one code to every failure to connect, so only the text tells them apart. */
function hintFor(code: status | undefined, details: string, usesTls: boolean): string | undefined {
  if (code === status.DEADLINE_EXCEEDED) return "Raise --timeout.";
  if (code === status.UNIMPLEMENTED) return "That server is no Crossplane function. Check the port.";
  if (code !== status.UNAVAILABLE) return undefined;
  if (/ECONNREFUSED|ENOENT/.test(details))
    return `Start it there${usesTls ? "" : " with --insecure, or give --tls-certs-dir"}.`;
  if (/Name resolution failed|parse DNS|UNREACH|ETIMEDOUT/.test(details))
    return "Check the address, which is HOST:PORT.";
  if (!usesTls) return "If it serves TLS, give --tls-certs-dir, or start it with --insecure.";
  if (/wrong version number|packet length too long|before secure TLS connection/.test(details))
    return "It seems to serve no TLS. Leave out --tls-certs-dir, or start it with certificates and no --insecure.";
  if (/does not match certificate/.test(details))
    return "Call it by a name that its certificate has, or give it a certificate for this one.";
  if (/self.signed|unable to (verify|get)|signature failure/.test(details))
    return "The ca.crt in --tls-certs-dir must be the authority that signed its certificate.";
  if (/has expired|not yet valid/.test(details)) return "Renew its certificate, or check the clock.";
  return "It may have refused the tls.crt in --tls-certs-dir, which the authority in its own ca.crt must have signed.";
}
