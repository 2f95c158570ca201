import { X509Certificate } from "node:crypto";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import type { MethodDefinition } from "@grpc/grpc-js";
import { failure } from "../../diagnostics/diagnostic.js";
import { errorMessage } from "../../diagnostics/system-error.js";
import { readText } from "../../documents/files.js";
import { packageOf, type Version } from "../protocol.js";

export const serviceOf = (version: Version): string => `${packageOf(version)}.FunctionRunnerService`;

const asIs = (bytes: Buffer): Buffer => bytes;

/** The method's messages stay bytes, so that a waiting request costs no more memory than its size. */
export const methodOf = (version: Version): MethodDefinition<Buffer, Buffer> => ({
  path: `/${serviceOf(version)}/RunFunction`,
  requestStream: false,
  responseStream: false,
  requestSerialize: asIs,
  requestDeserialize: asIs,
  responseSerialize: asIs,
  responseDeserialize: asIs,
});

export interface Certificates {
  readonly ca: Buffer;
  readonly cert: Buffer;
  readonly key: Buffer;
}

/** Reads a folder of certificates, laid out as Crossplane mounts it. */
export function readCertificates(directory: string, folder: string): Certificates {
  const read = (name: string): Buffer => Buffer.from(readText(directory, join(folder, name)));
  const certificates = { cert: read("tls.crt"), key: read("tls.key"), ca: read("ca.crt") };
  try {
    createSecureContext(certificates);
    // Node takes text that has no certificate in it for an empty list of authorities.
    new X509Certificate(certificates.ca);
    return certificates;
  } catch (error) {
    throw failure("bad-certificates", `The certificates in ${folder} cannot be used: ${errorMessage(error)}.`, {
      hint: "tls.crt, tls.key and ca.crt must be PEM, and the key must be that of tls.crt.",
    });
  }
}
