import type { Schema, SchemaObject } from "../../schemas/json-schema.js";
import { TYPE_NAME } from "../prefixes.js";
import { GRANTS } from "../runtime/asks.js";
import { BUILDS_SCHEMA } from "./builds.js";
import { ROLE_ARN, ROLE_NAME } from "./target-names.js";

// An empty section reads as null, and the Go kombustion writes some that way.
const optionalText: Schema = { type: ["string", "null"] };

// Words such as NO and on are booleans to YAML, but here they are taken as written.
const textMap: SchemaObject = {
  type: ["object", "null"],
  additionalProperties: { type: ["string", "boolean", "null"] },
};

const path = { type: "string", minLength: 1 } as const;
const names: Schema = { type: ["string", "array", "null"], items: { type: "string" } };
const byEnvironment: Schema = { type: ["string", "object", "null"], additionalProperties: { type: "string" } };
const byRegion: Schema = { ...byEnvironment, description: "Give a bucket's name, or a map of them by region." };
const values: Schema = { type: ["object", "null"] };

const role = {
  type: "string",
  pattern: `^(${ROLE_ARN}|${ROLE_NAME})$`,
  description: "Give a role's name, or its ARN, as in arn:aws:iam::111111111111:role/deploy.",
} as const;
const externalId = {
  type: "string",
  pattern: "^[\\w+=,.@:/-]{2,1224}$",
  description: "An external ID has 2 to 1,224 letters, digits and characters of _+=,.@:/-.",
} as const;
const orNull = (text: SchemaObject): Schema => ({ ...text, type: ["string", "null"] });
const orByEnvironment = (text: SchemaObject): Schema => ({
  ...text,
  type: ["string", "object", "null"],
  additionalProperties: text,
});

export const WAVE: string = '{ Accounts: ["111111111111"], Regions: [eu-west-1], Role: deploy }';
const waves: SchemaObject = {
  type: ["array", "null"],
  description: `Write a list of waves, each as ${WAVE}.`,
  items: {
    type: "object",
    description: `Write it as ${WAVE}.`,
    additionalProperties: false,
    required: ["Accounts", "Regions"],
    properties: {
      Accounts: { type: "array", items: { type: "string" }, description: "List the accounts' IDs, in quotes." },
      Regions: { type: "array", items: { type: "string" }, description: "List the regions." },
      Role: {
        type: "string",
        pattern: `^${ROLE_NAME}$`,
        description: "Give the name that the role has in each account.",
      },
      ExternalId: externalId,
    },
  },
};

const entries = (file: string, example: string, own: Record<string, Schema>): Schema => ({
  type: ["object", "null"],
  description: `Write each as ${example}.`,
  additionalProperties: {
    type: "object",
    description: `Write it as ${example}.`,
    additionalProperties: false,
    required: [file],
    properties: { [file]: path, ...own, DependsOn: names, Environments: names },
  },
});

const artifacts: Record<string, Schema> = {
  ArtifactBucket: byRegion,
  ArtifactBucketOwner: { ...optionalText, pattern: "^$|^\\d{12}$", description: "An account ID has 12 digits." },
  ArtifactEncryption: optionalText,
};

const stackSettings: Record<string, Schema> = {
  Parameters: values,
  Region: byEnvironment,
  StackName: byEnvironment,
  Profile: byEnvironment,
  Role: orByEnvironment(role),
  ExternalId: orByEnvironment(externalId),
  ServiceRole: orByEnvironment(role),
  Targets: { ...waves, type: ["array", "object", "null"], additionalProperties: waves },
  ArtifactBucket: {
    type: ["string", "object", "null"],
    additionalProperties: { type: ["string", "object"], additionalProperties: { type: "string" } },
    description: "Give a bucket's name, or a map of them by region or by environment.",
  },
  Tags: {
    type: ["object", "null"],
    additionalProperties: { ...textMap, type: ["string", "boolean", "object", "null"] },
  },
  Protect: { type: ["boolean", "object", "null"], description: "Write true or false." },
  StackPolicy: { type: ["string", "object", "null"], description: "Give a policy, or the path of its file." },
  RollbackAlarms: { type: ["string", "array", "object", "null"], description: "Give a list of alarms' ARNs." },
  RollbackMinutes: { type: ["integer", "object", "null"], description: "Give a number from 0 to 180." },
  Notify: { type: ["string", "array", "object", "null"], description: "Give a list of topics' ARNs." },
};

/** A template's steps. The manifest's have more keys. */
export const PIPELINE = {
  type: "array",
  description: "Write each step as - {Step: name, Function: acme::name}.",
  items: {
    type: "object",
    additionalProperties: false,
    required: ["Step", "Function"],
    properties: {
      Step: { type: "string", minLength: 1, description: "It names the step in messages." },
      Function: { type: "string", description: "It is cue, or a plugin's step, such as acme::name." },
      Input: { type: ["object", "null"] },
    },
  },
} as const;

const exemptions: SchemaObject = {
  type: ["object", "null"],
  description: "Write a stack's key or a template's path, and logical IDs, as in { network: [Bastion] }.",
  additionalProperties: { type: ["string", "array"], items: { type: "string" } },
};

export const MANIFEST_STEP: SchemaObject = {
  ...PIPELINE.items,
  properties: {
    ...PIPELINE.items.properties,
    Except: exemptions,
    Environments: {
      type: ["string", "array"],
      items: { type: "string" },
      minItems: 1,
      description: "List the environments that it runs in, or leave the key out for all.",
    },
  },
};

export const STACK_KEYS: readonly string[] = Object.keys(stackSettings);

export const MANIFEST_SCHEMA: Schema = {
  type: "object",
  additionalProperties: false,
  properties: {
    Name: optionalText,
    Region: optionalText,
    ...artifacts,
    GenerateDefaultOutputs: { type: ["boolean", "null"] },
    Tags: textMap,
    Validation: {
      type: ["object", "null"],
      description: "Write it as { Ignore: [E1022] }.",
      additionalProperties: false,
      properties: {
        Ignore: {
          type: ["array", "null"],
          items: { type: "string", pattern: "^[A-Z]\\d{4}$", description: "A rule is a letter and four digits." },
        },
      },
    },
    Types: {
      type: ["object", "null"],
      description: 'Write each as Acme::Port: "Integer[1, 65535]".',
      additionalProperties: { type: "string", description: "Write a type expression in quotes." },
    },
    Architectures: { type: ["array", "null"] },
    Plugins: {
      description: 'Write each as label: { Name: "@acme/network", Version: ^1.2.0 }.',
      type: ["object", "null"],
      additionalProperties: {
        type: "object",
        additionalProperties: false,
        required: ["Name"],
        properties: {
          Name: { type: "string", minLength: 1, description: "It says where the plugin comes from." },
          Version: optionalText,
          Alias: {
            ...optionalText,
            description: "A prefix is letters and digits, as in Acme or Acme::Data.",
            pattern: `^$|${TYPE_NAME}`,
          },
          Allow: { type: ["array", "null"], items: { enum: [...GRANTS] } },
        },
      },
    },
    Environments: {
      type: ["object", "null"],
      additionalProperties: {
        type: ["object", "null"],
        additionalProperties: false,
        properties: {
          AccountIDs: { type: ["array", "null"], items: { type: "string" } },
          Development: { type: ["boolean", "null"], description: "Write true or false." },
          Region: optionalText,
          Profile: optionalText,
          Role: orNull(role),
          ExternalId: orNull(externalId),
          ServiceRole: orNull(role),
          ...artifacts,
          Parameters: textMap,
          Tags: textMap,
        },
      },
    },
    Pipeline: { ...PIPELINE, type: ["array", "null"], items: MANIFEST_STEP },
    AllowUnchecked: exemptions,
    Build: BUILDS_SCHEMA,
    Stacks: entries("Template", "app: { Template: stacks/app.yaml }", stackSettings),
    Playbooks: entries("Playbook", "web: { Playbook: site.yml }", { Hosts: values, Vars: values, Inventory: names }),
  },
};
