import type { Deferred, Sensitive } from "./secrets.js";

type Named<Name extends string> = Name | `${Name}[${string}]`;

type StdlibText = `Stdlib::${
  | `${string}${"path" | "Url" | "Uri"}`
  | `${"IP" | "Ensure"}::${string}`
  | `File${"mode" | "source"}`
  | `Base${32 | 64}`
  | "Fqdn"
  | "Host"
  | "Email"
  | "MAC"
  | "ObjectStore"
  | "Datasize"
  | "Syslogfacility"
  | "Yes_no"}`;

/** The values that a Puppet type expression admits, as far as its outermost types tell. */
export type ValueOfExpression<Text> = Text extends Named<"String" | "Enum" | "Pattern"> | StdlibText
  ? string
  : Text extends Named<"Integer" | "Float" | "Numeric"> | `Stdlib::${`Port${string}` | "HttpStatus"}`
    ? number
    : Text extends Named<"Boolean">
      ? boolean
      : Text extends `Optional[${infer Inner}]`
        ? ValueOfExpression<Inner> | null
        : Text extends `Sensitive[${infer Inner}]`
          ? Sensitive<ValueOfExpression<Inner>>
          : Text extends `Array[${infer Item}]`
            ? ValueOfExpression<Item extends `${infer Sized}, ${number}` ? Sized : Item>[]
            : Text extends Named<"Array" | "Tuple">
              ? unknown[]
              : Text extends Named<"Hash" | "Struct">
                ? Record<string, unknown>
                : Text extends "Sensitive"
                  ? Sensitive
                  : Text extends "Deferred"
                    ? Deferred
                    : unknown;
