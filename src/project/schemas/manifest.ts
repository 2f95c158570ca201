import { MANIFEST_SCHEMA, MANIFEST_STEP } from "../../host/manifest/schema.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { type EditorSchema, mapValues, withDescriptions } from "./editor-schema.js";
import { SchemaFile } from "./schema-file.js";
import { stepSchema } from "./template.js";

const DEPENDS_ON = "The keys of stacks or playbooks to apply first, beyond those whose outputs it uses.";
const ENVIRONMENTS = "The environments that it is part of. By default, all.";

const TEXTS = {
  Name: "The project's name, which starts the names of its stacks.",
  Region: "The AWS region, unless an environment or a stack has its own.",
  ArtifactBucket: "The S3 bucket for packaged files and large templates, or a map of them by region.",
  ArtifactBucketOwner: "The account that owns the bucket. By default, the one that is deployed to.",
  ArtifactEncryption: "AES256, aws:kms or a KMS key, for uploads. By default, the bucket's own setting.",
  Validation: "Settings for the offline validator.",
  "Validation.Ignore": "The rules to switch off, such as E1022.",
  GenerateDefaultOutputs: "Whether each AWS resource that you wrote gets an exported output with its Ref.",
  Tags: "Tags for every stack.",
  Types: 'Type aliases, each as Acme::Port: "Integer[1, 65535]".',
  Architectures: "Accepted for the Go kombustion's manifests, and not used.",
  Plugins: "The project's plugins, each under a label of your choice. After a change, run kombustion lock.",
  "Plugins.*.Name": "An npm package, kombustion:NAME, github.com/OWNER/REPO, an archive's URL, or a path.",
  "Plugins.*.Version": "A range of versions, such as ^1.2.0. The lock has the exact one.",
  "Plugins.*.Alias": "A prefix to use in place of the plugin's own, such as Acme or Acme::Data.",
  "Plugins.*.Allow": "What the plugin may ask for, beyond its arguments.",
  Environments: "The places to deploy to. Choose one with --environment.",
  "Environments.*.AccountIDs": "The only AWS accounts that it may be deployed to. By default, any.",
  "Environments.*.Development": "Whether kombustion watch may deploy to it on each save. By default, false.",
  "Environments.*.Region": "Its AWS region, in place of the project's.",
  "Environments.*.Profile": "Its AWS profile.",
  "Environments.*.Role": "The role to assume for its stacks: an ARN, or a name in the one account of AccountIDs.",
  "Environments.*.ExternalId": "The external ID to send when a role is assumed.",
  "Environments.*.ServiceRole": "The role that CloudFormation acts as: an ARN, or a name in each stack's account.",
  "Environments.*.ArtifactBucket": "Its bucket for packaged files, in place of the project's.",
  "Environments.*.ArtifactBucketOwner": "The account that owns its bucket, in place of the project's.",
  "Environments.*.ArtifactEncryption": "The encryption of its uploads, in place of the project's.",
  "Environments.*.Parameters": "Values for templates' parameters and for {{ .Name }}.",
  "Environments.*.Tags": "Tags for its stacks, on top of the project's.",
  AllowUnchecked:
    "By stack key or template path, the logical IDs and transforms that may stay although the Pipeline cannot see into them.",
  Build: "The commands that build local code, each under the path that templates name.",
  "Build.*.Command": "A line for the shell, or a program and its arguments as a list. It writes into $BUILD_OUTPUT.",
  "Build.*.Inputs": "The files, folders and patterns that it reads, less those after a !. By default, the key's path.",
  "Build.*.Output": "The file or folder that it leaves its result in, if it does not write into $BUILD_OUTPUT.",
  "Build.*.Directory": "The folder that it runs in. By default, the project's.",
  "Build.*.Variables": "Environment variables to set for it.",
  "Build.*.PassVariables":
    "The names of your own environment variables that it gets. It gets no credentials otherwise.",
  Stacks: "The project's stacks, each as app: { Template: stacks/app.yaml }.",
  "Stacks.*.Template": "The path of its template.",
  "Stacks.*.Parameters":
    "Values for its parameters. One can be !Output stack.Name, !Call, !Deferred, or a map by environment.",
  "Stacks.*.Region": "Its AWS region, or a map of them by environment.",
  "Stacks.*.StackName":
    "Its name in CloudFormation, or a map of them by environment. By default, Name-key-environment.",
  "Stacks.*.ArtifactBucket": "Its bucket for packaged files, or a map of them by region or by environment.",
  "Stacks.*.Profile": "Its AWS profile, or a map of them by environment.",
  "Stacks.*.Role": "The role to assume for it, or a map of them by environment.",
  "Stacks.*.ExternalId": "The external ID to send when its role is assumed, or a map of them by environment.",
  "Stacks.*.ServiceRole": "The role that CloudFormation acts as, or a map of them by environment.",
  "Stacks.*.Tags": "Its tags, on top of the environment's. A value can be a map by environment.",
  "Stacks.*.Targets": "The accounts and regions to deploy it to, as a list of waves, or a map of lists by environment.",
  "Stacks.*.Protect": "Whether it has termination protection. By default, that is left as it is.",
  "Stacks.*.StackPolicy": "Its stack policy, or the path of a file with it. A policy can never be removed.",
  "Stacks.*.RollbackAlarms":
    "The ARNs of up to five alarms that roll a deployment back. One can be !Output stack.Name.",
  "Stacks.*.RollbackMinutes": "How long the alarms are watched after a deployment, from 0 to 180.",
  "Stacks.*.Notify": "The ARNs of up to five SNS topics for its events. One can be !Output stack.Name.",
  "Stacks.*.DependsOn": DEPENDS_ON,
  "Stacks.*.Environments": ENVIRONMENTS,
  Playbooks: "The project's playbooks, each as web: { Playbook: site.yml }.",
  "Playbooks.*.Playbook": "The path of the playbook.",
  "Playbooks.*.Hosts": "The hosts of each group: a list, text with commas, or !Output stack.Name.",
  "Playbooks.*.Vars": "Variables for its plays. One can be !Output stack.Name, !Call or !Deferred.",
  "Playbooks.*.Inventory": "The path of an inventory, or a list of them.",
  "Playbooks.*.DependsOn": DEPENDS_ON,
  "Playbooks.*.Environments": ENVIRONMENTS,
};

const STEP_TEXTS = {
  Except: "By stack key or template path, the logical IDs that the step leaves out, or * for all of them.",
  Environments: "The environments that it runs in. By default, all.",
};

export function manifestSchema(plugins: readonly LoadedPlugin[]): EditorSchema {
  const file = new SchemaFile();
  const { properties = {} } = withDescriptions(MANIFEST_SCHEMA, TEXTS);
  return file.finish({
    type: "object",
    properties: {
      ...mapValues(properties, (section, key) =>
        file.value(section, { isLiteral: ["Plugins", "Types", "Validation", "AllowUnchecked", "Build"].includes(key) }),
      ),
      Pipeline: {
        description: "Steps that run on every template of the project, after its own.",
        type: ["array", "null"],
        items: stepSchema(withDescriptions(MANIFEST_STEP, STEP_TEXTS), plugins, file),
      },
    },
    // These hold anchors.
    patternProperties: { "^x-": {} },
    additionalProperties: false,
  });
}
