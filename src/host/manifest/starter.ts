import { basename, resolve } from "node:path";
import { mapping } from "../../documents/value.js";
import { writeYaml } from "../../documents/write-yaml.js";

export interface Starter {
  readonly name: string;
  readonly region?: string | undefined;
  /** Each environment's allowed account, if it has one. */
  readonly environments: ReadonlyMap<string, string | undefined>;
  /** The path of its first template, if it has one. */
  readonly template?: string;
}

export const STARTER_STACK = `AWSTemplateFormatVersion: "2010-09-09"

Parameters:
  Environment:
    Type: String
    Default: development

Resources:
  # For ready-made types, try: kombustion add kombustion:storage
  Events:
    Type: AWS::SNS::Topic
    Properties:
      Tags:
        - { Key: Environment, Value: !Ref Environment }

Outputs:
  EventsArn:
    Value: !Ref Events
`;

export function defaultProjectName(directory: string): string {
  return basename(resolve(directory)) || "Project";
}

export function starterManifest({ name, region, environments, template }: Starter): string {
  const entries = Array.from(environments, ([environment, account]) => {
    const AccountIDs = account === undefined ? undefined : [account];
    return [environment, mapping({ AccountIDs, Parameters: mapping({ Environment: environment }) })] as const;
  });
  const Environments = entries.length > 0 ? new Map(entries) : undefined;
  const Stacks = template === undefined ? undefined : mapping({ app: mapping({ Template: template }) });
  return writeYaml(
    mapping({ Name: name.replaceAll(" ", ""), Region: region, Plugins: new Map(), Environments, Stacks }),
  );
}
