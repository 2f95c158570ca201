import { basename, resolve } from "node:path";
import { mapping } from "../../documents/value.js";
import { writeYaml } from "../../documents/write-yaml.js";

interface StarterOptions {
  readonly name: string;
  readonly region?: string | undefined;
  /** Each environment's allowed account, if it has one. */
  readonly environments: ReadonlyMap<string, string | undefined>;
  /** The path of the project's first template, if there is one. */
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

/** Each line to add to `.gitignore`, with a sample path to test whether the existing lines already cover it. */
const UNCOMMITTED = [
  ["compiled/", "compiled/app.yaml"],
  [".env", "code/.env"],
  [".env.*", "code/.env.any"],
] as const;

/** Adds the missing lines to a `.gitignore`. Both texts are Latin-1, so that a file in any encoding keeps its bytes. */
export async function starterGitignore(present: string): Promise<string> {
  const { default: ignore } = await import("ignore");
  const mark = present.startsWith("\xEF\xBB\xBF") ? present.slice(0, 3) : "";
  const text = present.slice(mark.length);
  const rules = ignore({ ignorecase: false }).add(text);
  const lines = new Set(text.split(/\r?\n/));
  const missing = UNCOMMITTED.filter(([line, path]) => !lines.has(line) && !rules.ignores(path));
  if (missing.length === 0) return present;
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  // The last line that matches wins, so these go before exceptions such as !.env.example, and the comments on those.
  const at = /^(#.*\r?\n)*!/m.exec(text)?.index ?? text.length;
  const before = text.slice(0, at);
  const added = missing.map(([line]) => line + lineEnd).join("");
  return mark + before + (before === "" || before.endsWith("\n") ? "" : lineEnd) + added + text.slice(at);
}

export function defaultProjectName(directory: string): string {
  return basename(resolve(directory)) || "Project";
}

export function starterManifest({ name, region, environments, template }: StarterOptions): string {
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
