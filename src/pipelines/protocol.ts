import { readFileSync } from "node:fs";
import protobuf from "protobufjs";

export const VERSIONS = ["v1", "v1beta1"] as const;
export type Version = (typeof VERSIONS)[number];

export type MessageName = "RunFunctionRequest" | "RunFunctionResponse" | "State";

export const STRUCT = ".google.protobuf.Struct";
export const DURATION = ".google.protobuf.Duration";

export const packageOf = (version: Version): string => `apiextensions.fn.proto.${version}`;

/** The protocol's definitions, for those versions. Fields have the names that they have in JSON. */
export function loadProtocol(versions: readonly Version[]): protobuf.Root {
  const root = new protobuf.Root();
  for (const name of ["struct", "duration"])
    root.addJSON(protobuf.common.get(`google/protobuf/${name}.proto`)?.nested ?? {});
  const text = readFileSync(new URL("./run_function.proto", import.meta.url), "utf8");
  for (const version of versions) protobuf.parse(text.replace(packageOf("v1"), packageOf(version)), root);
  root.resolveAll();
  return root;
}

let root: protobuf.Root | undefined;

export function messageType(name: MessageName): protobuf.Type {
  root ??= loadProtocol(["v1"]);
  return root.lookupType(`${packageOf("v1")}.${name}`);
}
