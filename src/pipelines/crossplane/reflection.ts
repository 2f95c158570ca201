import { ReflectionService } from "@grpc/reflection";
import { protoPath } from "grpc-health-check";
import protobuf from "protobufjs";
import descriptor from "protobufjs/ext/descriptor/index.js";
import { DURATION, loadProtocol, packageOf, VERSIONS } from "../protocol.js";

// protobufjs can write these descriptors itself, but Go clients refuse its maps, optional fields and imports.

const WELL_KNOWN = { struct: "google/protobuf/struct.proto", duration: "google/protobuf/duration.proto" };

export function reflection(): ReflectionService {
  const root = loadProtocol(VERSIONS).loadSync(protoPath);
  root.resolveAll();
  const membersOf = (name: string): protobuf.ReflectionObject[] =>
    (root.lookup(name) as protobuf.Namespace).nestedArray;
  const ofGoogle = (isDuration: boolean) =>
    membersOf("google.protobuf").filter(({ fullName }) => (fullName === DURATION) === isDuration);
  const fileDescriptorProtos = [
    describeFile(WELL_KNOWN.struct, ofGoogle(false)),
    describeFile(WELL_KNOWN.duration, ofGoogle(true)),
    describeFile("grpc/health/v1/health.proto", membersOf("grpc.health.v1")),
    ...VERSIONS.map((version) =>
      describeFile(`${version}/run_function.proto`, membersOf(packageOf(version)), Object.values(WELL_KNOWN)),
    ),
  ];
  return new ReflectionService({ all: { fileDescriptorProtos } } as never);
}

const only = <T>(members: readonly unknown[], kind: new (...args: never[]) => T): T[] =>
  members.filter((one): one is T => one instanceof kind);

function describeFile(
  name: string,
  members: readonly protobuf.ReflectionObject[],
  dependency: readonly string[] = [],
): Uint8Array {
  const service = only(members, protobuf.Service).map(({ name, methodsArray }) => ({
    name,
    method: methodsArray.map((method) => ({
      name: method.name,
      inputType: method.resolvedRequestType?.fullName,
      outputType: method.resolvedResponseType?.fullName,
      serverStreaming: method.responseStream,
    })),
  }));
  const file = {
    name,
    dependency,
    service,
    syntax: "proto3",
    package: members[0]?.parent?.fullName.slice(1),
    messageType: only(members, protobuf.Type).map(describeMessage),
    enumType: only(members, protobuf.Enum).map(describeEnum),
  };
  return descriptor.FileDescriptorProto.encode(descriptor.FileDescriptorProto.fromObject(file)).finish();
}

function describeEnum({ name, values }: protobuf.Enum): object {
  return { name, value: Object.entries(values).map(([label, number]) => ({ name: label, number })) };
}

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const entryName = ({ name }: protobuf.Field): string => `${name.charAt(0).toUpperCase()}${name.slice(1)}Entry`;

function typeOf({ type, resolvedType }: protobuf.Field): object {
  if (resolvedType === null) return { type: `TYPE_${type.toUpperCase()}` };
  return {
    type: resolvedType instanceof protobuf.Enum ? "TYPE_ENUM" : "TYPE_MESSAGE",
    typeName: resolvedType.fullName,
  };
}

function describeMessage({ name, fullName, fieldsArray, oneofsArray, nestedArray }: protobuf.Type): object {
  // Each optional field has a oneof of its own, which must come after the real ones.
  const oneofs = oneofsArray.toSorted(
    (left, right) => Number(left.name.startsWith("_")) - Number(right.name.startsWith("_")),
  );
  const fieldOf = (label: string, number: number, isRepeated = false): object => ({
    name: snakeCase(label),
    jsonName: label,
    number,
    label: isRepeated ? "LABEL_REPEATED" : "LABEL_OPTIONAL",
  });
  return {
    name,
    oneofDecl: oneofs.map((oneof) => ({ name: snakeCase(oneof.name) })),
    enumType: only(nestedArray, protobuf.Enum).map(describeEnum),
    field: fieldsArray.map((field) => ({
      ...fieldOf(field.name, field.id, field.repeated || field.map),
      ...(field.map ? { type: "TYPE_MESSAGE", typeName: `${fullName}.${entryName(field)}` } : typeOf(field)),
      ...(field.partOf && { oneofIndex: oneofs.indexOf(field.partOf), proto3Optional: field.options?.proto3_optional }),
    })),
    nestedType: fieldsArray
      .filter((field) => field.map)
      .map((field) => ({
        name: entryName(field),
        options: { mapEntry: true },
        field: [
          { ...fieldOf("key", 1), type: "TYPE_STRING" },
          { ...fieldOf("value", 2), ...typeOf(field) },
        ],
      })),
  };
}
