import { formatPath, fromJson } from "../../documents/value.js";
import { checkValue } from "../../schemas/check.js";
import { declaredTypeFaults } from "../../schemas/declared-type.js";
import { orderFault, type SignatureShape } from "../../schemas/dispatch.js";
import type { Schema, SchemaObject } from "../../schemas/json-schema.js";
import { type TypeScope, typesOfPlugin } from "../../schemas/puppet/aliases.js";
import { TYPE_NAME } from "../prefixes.js";
import type { PluginDescription } from "./protocol.js";

const TEXT_LIST: Schema = { type: "array", items: { type: "string" } };

const TEXT: Schema = { type: "string" };
const ARITY: Schema = { type: "integer", minimum: 0 };
const MEMBER_NAME: Schema = { pattern: "^[A-Za-z_]\\w*(::\\w+)*$" };

const PARAMETER: Schema = {
  type: "object",
  additionalProperties: false,
  properties: {
    name: TEXT,
    description: TEXT,
    type: true,
    kind: { enum: ["required", "optional", "repeated", "required_repeated"] },
  },
};

const SIGNATURE: Schema = {
  type: "object",
  additionalProperties: false,
  properties: {
    description: TEXT,
    returns: true,
    params: { type: "array", items: PARAMETER },
    block: { enum: ["required", "optional"] },
    blockArity: { anyOf: [ARITY, { type: "array", minItems: 1, items: ARITY }] },
  },
  dependentRequired: { blockArity: ["block"] },
};

const member = (properties: Record<string, Schema>): Schema => ({
  type: "object",
  properties: { description: { type: "string" }, ...properties },
});

const DESCRIPTION: Schema = {
  type: "object",
  required: ["prefix", "parsers", "functions", "backends", "modules", "steps"],
  properties: {
    prefix: { type: "string", pattern: TYPE_NAME },
    description: { type: "string" },
    examples: TEXT_LIST,
    types: { type: "object", additionalProperties: TEXT },
    parsers: {
      type: "object",
      propertyNames: { pattern: TYPE_NAME },
      additionalProperties: member({ literal: TEXT_LIST, properties: true }),
    },
    functions: {
      type: "object",
      propertyNames: MEMBER_NAME,
      additionalProperties: member({ dispatch: { type: "array", minItems: 1, items: SIGNATURE } }),
    },
    backends: { type: "object", propertyNames: MEMBER_NAME, additionalProperties: member({ methods: TEXT_LIST }) },
    modules: { type: "object", additionalProperties: member({ methods: TEXT_LIST, properties: true }) },
    steps: { type: "object", additionalProperties: member({}) },
  },
};

/** What is wrong with the way a plugin describes itself, as sentences. */
export function descriptionFaults(described: unknown): string[] {
  const { mismatches } = checkValue(fromJson(described), DESCRIPTION);
  if (mismatches.length > 0)
    return mismatches.map(({ path, message, hint }) => `${formatPath(path)} ${message}. ${hint ?? ""}`.trim());
  const { parsers, functions } = described as PluginDescription;
  const types = typesOfPlugin(described as PluginDescription);
  return [
    ...types.faults.map(({ declaration, problem, hint = "" }) =>
      `In types, ${declaration.name} ${problem}. ${hint}`.trim(),
    ),
    ...Object.entries(parsers).flatMap(([name, parser]) => parserFaults(parser, `parsers.${name}`, types)),
    ...Object.entries(functions).flatMap(([name, { dispatch }]) =>
      dispatch.flatMap((signature, at) => signatureFaults(signature, `functions.${name}.dispatch[${at}]`, types)),
    ),
  ];
}

function parserFaults(parser: PluginDescription["parsers"][string], name: string, types: TypeScope): string[] {
  const { properties, literal = [] } = parser;
  if (properties === undefined) return "schema" in parser ? [`${name}.schema must be called properties.`] : [];
  const faults = declaredTypeFaults(properties, `${name}.properties`, types);
  const declared = faults.length > 0 ? undefined : (properties as SchemaObject).properties;
  const undeclared = literal.filter((property) => declared !== undefined && !Object.hasOwn(declared, property));
  return [...faults, ...undeclared.map((property) => `${name}.literal lists ${property}, not in its schema.`)];
}

function signatureFaults({ params = [], returns = "Any" }: SignatureShape, name: string, types: TypeScope): string[] {
  const disorder = orderFault(params);
  return [
    ...(disorder === undefined ? [] : [`${name} ${disorder}.`]),
    ...params.flatMap(({ type = "Any" }, at) => declaredTypeFaults(type, `${name}.params[${at}].type`, types)),
    ...declaredTypeFaults(returns, `${name}.returns`, types),
  ];
}
