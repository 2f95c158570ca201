import { addExtension, Packr } from "msgpackr";
import { Deferred, Numeral, Sensitive, type Value } from "../../documents/value.js";

// Records and `undefined` would be msgpackr's own extensions, and a fixed map size stops at 65,535 keys.
const STANDARD = { useRecords: false, variableMapSize: true, encodeUndefinedAsNil: true } as const;

const messages = new Packr({ ...STANDARD, mapsAsObjects: true });
const values = new Packr({ ...STANDARD, mapsAsObjects: false });

addExtension({
  Class: Numeral,
  type: 1,
  pack: ({ text, json }: Numeral) => Buffer.from(`${text} ${json}`),
  unpack: (bytes: Uint8Array) => new Numeral(...(Buffer.from(bytes).toString().split(" ") as [string, string])),
});

addExtension({
  Class: Sensitive,
  type: 2,
  pack: (secret: Sensitive<Value>) => encodeValue(secret.unwrap()),
  unpack: (bytes: Uint8Array) => new Sensitive(decodeValue(bytes)),
});

addExtension({
  Class: Deferred,
  type: 3,
  pack: ({ name, args }: Deferred<Value>) => encodeValue([name, [...args]]),
  unpack: (bytes: Uint8Array) => new Deferred(...(decodeValue(bytes) as [string, Value[]])),
});

// pack() returns a view of a large shared buffer, all of which would be cloned to the other thread.
export const encodeMessage = (message: unknown): Uint8Array => new Uint8Array(messages.pack(message));
export const decodeMessage = <Message>(bytes: Uint8Array): Message => messages.unpack(bytes);

export const encodeValue = (value: Value): Uint8Array => new Uint8Array(values.pack(value));
export const decodeValue = (bytes: Uint8Array): Value => values.unpack(bytes);
