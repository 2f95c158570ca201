import type { LoadedPlugin } from "../../host/plugins.js";
import {
  anyOfWords,
  completions,
  type EditorSchema,
  escapeRegExp,
  reference,
  whenKeyMatches,
} from "./editor-schema.js";
import { membersOf } from "./members.js";
import { declaredSchema, type SchemaFile } from "./schema-file.js";
import { typoWarnings } from "./typo-warnings.js";

const policies = (...words: string[]): EditorSchema => completions(words.map((word) => [word]));

const ATTRIBUTES: Record<string, EditorSchema> = {
  Properties: { description: "The resource's settings.", properties: {} },
  Condition: { description: "The name of a condition. The resource exists only where it holds." },
  DependsOn: { description: "The logical ID of a resource to create first, or a list of them." },
  DeletionPolicy: {
    description: "What becomes of the resource when it leaves the stack.",
    ...policies("Delete", "Retain", "RetainExceptOnCreate", "Snapshot"),
  },
  UpdateReplacePolicy: {
    description: "What becomes of the old resource when an update replaces it.",
    ...policies("Delete", "Retain", "Snapshot"),
  },
  Metadata: { description: "Any data to keep with the resource." },
  CreationPolicy: { description: "The signals to wait for before the resource counts as created." },
  UpdatePolicy: { description: "How an update of the resource is rolled out." },
};

const ADOPTION: Record<string, EditorSchema> = {
  LogicalIds: {
    description: "Renames what the plugin generates, as in GeneratedId: DeployedId, so that nothing is recreated.",
    properties: {},
  },
  Overrides: {
    description: "A JSON merge patch for each generated logical ID. A null removes a key, or the whole resource.",
    properties: {},
    additionalProperties: { properties: ATTRIBUTES },
  },
};

/** The definitions `resources` and `resource`. A type that is no plugin's is not checked. */
export function resourceDefinitions(plugins: readonly LoadedPlugin[], file: SchemaFile): Record<string, EditorSchema> {
  const types = membersOf(plugins, "parsers");
  const ofEachType = types.map(([name, { description, properties }, aliases]) => {
    const { anyOf, ...rest } = file.value(declaredSchema(properties, aliases));
    const orEmpty = Array.isArray(anyOf) ? [...anyOf, { const: null, doNotSuggest: true }] : undefined;
    return whenKeyMatches("Type", `^${escapeRegExp(name)}$`, {
      properties: { Properties: { ...rest, description, anyOf: orEmpty } },
    });
  });
  const ofAllTypes = whenKeyMatches("Type", `^${anyOfWords(plugins.map(({ prefix }) => prefix))}::[\\w:]*$`, {
    properties: { Type: { enum: types.map(([name]) => name) }, ...ADOPTION },
    patternProperties: typoWarnings(Object.keys({ ...ATTRIBUTES, ...ADOPTION })),
  });
  const offered = completions(types.map(([name, { description }]) => [name, description]));
  return {
    // Neither definition requires a map or a Type: a call may stand there, and its arguments then show as entries.
    resources: {
      patternProperties: { "^Fn::ForEach::": { items: [{}, {}, reference("resources")] } },
      additionalProperties: reference("resource"),
    },
    resource: {
      properties: { Type: { description: "An AWS type, or a plugin's.", ...offered }, ...ATTRIBUTES },
      allOf: types.length > 0 ? [ofAllTypes, ...ofEachType] : undefined,
    },
  };
}
