import protobuf from "protobufjs";
import { DOCUMENT_LIMITS } from "../../documents/limits.js";
import { isMapping, type Mapping, type Numeral, numberOf, type Value } from "../../documents/value.js";
import { isUnset } from "../messages.js";
import { DURATION, type MessageName, messageType, STRUCT } from "../protocol.js";

// biome-ignore lint/suspicious/noExplicitAny: protobufjs's messages have the shape that their type says.
type Wire = any;

// Each level of JSON is two messages, so an ordinary CRD passes protobufjs's default limit. The limit can only be set
// for the whole library.
Object.assign(protobuf.Reader, { recursionLimit: 2 * DOCUMENT_LIMITS.depth + 10 });
Object.assign(protobuf.util, { recursionLimit: 2 * DOCUMENT_LIMITS.depth + 10 });

/** Decodes to `readMessage`'s form. Keys are sorted, since Go sends a map in random order. Throws for invalid bytes. */
export function decode(name: MessageName, bytes: Uint8Array): Mapping {
  return messageFromWire(messageType(name), messageType(name).decode(bytes));
}

export function encode(name: MessageName, message: Mapping): Buffer {
  return messageType(name)
    .encode(messageToWire(messageType(name), message))
    .finish() as Buffer;
}

function sortedMap(entries: Wire, read: (item: Wire) => Value): Mapping {
  const map: Mapping = new Map();
  for (const key of Object.keys(entries).sort()) map.set(key, read(entries[key]));
  return map;
}

function objectOf(map: Mapping, write: (item: Value) => Wire): Wire {
  const object: Wire = Object.create(null);
  for (const [key, item] of map) object[key] = write(item);
  return object;
}

function messageFromWire(type: protobuf.Type, wire: Wire): Mapping {
  const message: Mapping = new Map();
  for (const field of type.fieldsArray) {
    if (wire === null || !Object.hasOwn(wire, field.name)) continue;
    const read = (item: Wire): Value => fieldFromWire(field, item);
    const found = wire[field.name];
    const value = field.map ? sortedMap(found, read) : field.repeated ? found.map(read) : read(found);
    if (!isUnset(field, value)) message.set(field.name, value);
  }
  return message;
}

function fieldFromWire({ type, resolvedType: resolved }: protobuf.Field, wire: Wire): Value {
  if (resolved === null) return type === "bytes" ? Buffer.from(wire).toString("base64") : wire;
  if (resolved instanceof protobuf.Enum) return resolved.valuesById[wire] ?? wire;
  if (resolved.fullName === STRUCT) return sortedMap(wire.fields, valueFromWire);
  return resolved.fullName === DURATION
    ? `${Number(wire.seconds) + wire.nanos / 1e9}s`
    : messageFromWire(resolved, wire);
}

function valueFromWire(wire: Wire): Value {
  if (wire === null) return null;
  if (Object.hasOwn(wire, "stringValue")) return wire.stringValue;
  if (Object.hasOwn(wire, "structValue")) return sortedMap(wire.structValue.fields, valueFromWire);
  if (Object.hasOwn(wire, "listValue")) return wire.listValue.values.map(valueFromWire);
  if (Object.hasOwn(wire, "boolValue")) return wire.boolValue;
  if (!Object.hasOwn(wire, "numberValue")) return null;
  if (Number.isFinite(wire.numberValue)) return wire.numberValue;
  throw new RangeError("a number in it is not finite");
}

function messageToWire(type: protobuf.Type, message: Mapping): Wire {
  const wire: Wire = {};
  for (const [name, value] of message) {
    const field = type.fields[name] as protobuf.Field;
    const write = (item: Value): Wire => fieldToWire(field, item);
    wire[name] = field.map
      ? objectOf(value as Mapping, write)
      : field.repeated
        ? (value as Value[]).map(write)
        : write(value);
  }
  return wire;
}

function fieldToWire({ type, resolvedType: resolved }: protobuf.Field, value: Value): Wire {
  if (resolved === null) return type === "bytes" ? Buffer.from(value as string, "base64") : value;
  if (resolved instanceof protobuf.Enum) return resolved.values[value as string] ?? value;
  if (resolved.fullName === STRUCT) return { fields: objectOf(value as Mapping, valueToWire) };
  if (resolved.fullName !== DURATION) return messageToWire(resolved, value as Mapping);
  const seconds = Number.parseFloat(value as string);
  return { seconds: Math.trunc(seconds), nanos: Math.round((seconds % 1) * 1e9) };
}

function valueToWire(value: Value): Wire {
  if (typeof value === "string") return { stringValue: value };
  if (isMapping(value)) return { structValue: { fields: objectOf(value, valueToWire) } };
  if (Array.isArray(value)) return { listValue: { values: value.map(valueToWire) } };
  if (typeof value === "boolean") return { boolValue: value };
  return value === null ? { nullValue: 0 } : { numberValue: numberOf(value as number | Numeral) };
}
