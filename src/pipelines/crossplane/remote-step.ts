import { Client, credentials, logVerbosity, type ServiceError, setLogVerbosity, status } from "@grpc/grpc-js";
import { failure } from "../../diagnostics/diagnostic.js";
import { errorMessage } from "../../diagnostics/system-error.js";
import { MEGABYTE } from "../../documents/limits.js";
import type { Version } from "../protocol.js";
import { redactedFailure } from "../redaction.js";
import type { Step } from "../step.js";
import { type Certificates, methodOf } from "./service.js";
import { decode, encode } from "./wire.js";

const MOST_MEGABYTES = 64;

export interface Remote {
  readonly address: string;
  /** Undefined for no TLS. */
  readonly certificates: Certificates | undefined;
  readonly seconds: number;
}

/** Any Crossplane function. Its response is taken as it is, so it may remove what earlier steps desired. */
export const remoteStep =
  ({ address, certificates: tls, seconds }: Remote): Step =>
  async (request) => {
    setLogVerbosity(logVerbosity.NONE);
    let client: Client | undefined;
    const call = (version: Version): Promise<Buffer> =>
      new Promise((resolve, reject) => {
        const { path, requestSerialize, responseDeserialize } = methodOf(version);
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
      client = new Client(
        address,
        tls ? credentials.createSsl(tls.ca, tls.key, tls.cert) : credentials.createInsecure(),
        {
          "grpc.max_receive_message_length": MOST_MEGABYTES * MEGABYTE,
          // The request may hold secrets, and goes only where the user said.
          "grpc.enable_http_proxy": 0,
          "grpc.service_config_disable_resolution": 1,
        },
      );
      const bytes = await call("v1").catch((error: ServiceError) =>
        error.code === status.UNIMPLEMENTED ? call("v1beta1") : Promise.reject(error),
      );
      return decode("RunFunctionResponse", bytes);
    } catch (error) {
      const { code, details = errorMessage(error) } = error as Partial<ServiceError>;
      const hints: Record<number, string> = {
        [status.UNAVAILABLE]: `Start it there${tls ? "" : " with --insecure, or give --tls-certs-dir"}.`,
        [status.DEADLINE_EXCEEDED]: "Raise --timeout.",
      };
      const message = `The function at ${address} failed: ${details.replace(/\s*Resolution note:.*/s, "")}`;
      throw redactedFailure(failure("function-failed", message, { hint: hints[code ?? -1] }), request);
    } finally {
      client?.close();
    }
  };
