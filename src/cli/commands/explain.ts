import { isContainer, isMapping, Numeral, type Scalar, scalarText, toJson, type Value } from "../../documents/value.js";
import { writeYaml } from "../../documents/write-yaml.js";
import {
  type Explanation,
  explainResources,
  explanationsOf,
  type Line,
  type Link,
  type PluginIdentity,
  type StepPart,
} from "../../templates/explain.js";
import type { Invocation } from "../invocation.js";
import { generateNamed } from "../one-template.js";
import { oneLine, printable, printJson, printPrepared, printStatus } from "../print.js";
import { formatTable } from "../table.js";
import type { TemplateOptions } from "../template-options.js";

type Row = [string, string];
type Mask = (text: string) => string;

export async function run(invocation: Invocation<TemplateOptions & { json?: boolean }>): Promise<void> {
  const [subject, name] = invocation.args as [string, string?];
  const { generated, mask } = await generateNamed(subject, invocation);
  const all = explainResources(generated);
  const chosen = name === undefined ? all : explanationsOf(name, all, generated.file);
  if (invocation.options.json) {
    const resources = chosen.map(({ definition, ...rest }) => ({
      ...rest,
      type: rest.type && mask(rest.type),
      definition: name === undefined ? undefined : toJson(masked(definition, mask, scalarText)),
    }));
    printJson({ file: generated.file, resources });
  } else if (chosen.length === 0) printStatus(`${generated.file} has no resources.`);
  else printPrepared(name === undefined ? overview(chosen) : chosen.map((one) => detail(one, mask)).join("\n\n"));
}

/** Resources under the line that they came from, each with what else had a part in it. */
function overview(all: readonly Explanation[]): string {
  const lines = formatTable(
    all.map(({ logicalId, type = "" }) => [oneLine(logicalId), oneLine(type)]),
    "  ",
  );
  const blocks: string[] = [];
  let last: string | undefined;
  for (const [at, one] of all.entries()) {
    const [root, ...inner] = one.madeBy;
    const origin = [root && describeLink(root), ...sourcesOf(one)].filter(Boolean).join(", ");
    const heading = oneLine(`${describeLine(one)}  ${origin}`.trimEnd());
    if (heading !== last) blocks.push(last === undefined ? heading : `\n${heading}`);
    last = heading;
    const notes = [...inner.map((link): Row => ["through", describeLink(link)]), ...alterations(one)];
    blocks.push(lines[at] as string, ...notes.map((note) => `    ${oneLine(note.join(" "))}`));
  }
  return blocks.join("\n");
}

function detail(one: Explanation, mask: Mask): string {
  const rows: Row[] = [
    ["from", [describeLine(one), ...sourcesOf(one)].join(", ")],
    ...one.madeBy.flatMap((link, at): Row[] => [
      [at === 0 ? "made by" : "through", describeLink(link)],
      ["", [link.plugin.name, link.plugin.integrity ?? "(local source)"].join(" ")],
    ]),
    ...alterations(one),
  ];
  const definition = printable(writeYaml(masked(new Map([[one.logicalId, one.definition]]), mask))).trimEnd();
  return [
    oneLine(one.type === undefined ? one.logicalId : `${one.logicalId} (${one.type})`),
    ...formatTable(
      rows.map(([label, text]) => [label, oneLine(text)]),
      "  ",
    ),
    "",
    definition.replace(/^(?=.)/gm, "  "),
  ].join("\n");
}

function sourcesOf({ fragment, file, producers, computedBy }: Explanation): string[] {
  return [
    ...(fragment === undefined ? [] : [fragment === file ? "in a fragment" : `in the fragment ${fragment}`]),
    ...producers.map(({ kind, name }) => `by the ${kind} ${name}`),
    ...(computedBy === undefined ? [] : [`computed with ${computedBy}`]),
  ];
}

/** In the order in which they happened. */
function alterations({ madeBy, steps }: Explanation): Row[] {
  const ofLinks = madeBy
    .toReversed()
    .flatMap(({ name, renamed, overrides }): Row[] => [
      ...(renamed ? [["renamed", `from ${renamed.from} by the LogicalIds of ${name}`] as Row] : []),
      ...(overrides.length > 0 ? [["changed", `by the Overrides of ${name}: ${overrides.join(", ")}`] as Row] : []),
    ]);
  return [...ofLinks, ...steps.map(describeStep)];
}

function describeStep(part: StepPart): Row {
  const details = [part.function, part.plugin && describePlugin(part.plugin), describeLine(part)].filter(Boolean);
  const keys = part.changed.length > 0 ? `: ${part.changed.join(", ")}` : "";
  return [part.action === "add" ? "added" : "changed", `by the step ${part.step} (${details.join(", ")})${keys}`];
}

const describeLine = ({ file = "", line }: Line): string => (line === undefined ? file : `${file}:${line}`);
const describePlugin = ({ label, version }: PluginIdentity): string => `plugin ${label}${version ? ` ${version}` : ""}`;
const describeLink = ({ name, type, plugin }: Link): string => `${name} (${type}, ${describePlugin(plugin)})`;

/** Secrets are masked before the value is written, as quoting would hide them from the mask. */
function masked(value: Value, mask: Mask, spell = (numeral: Numeral): Value => numeral): Value {
  if (isMapping(value)) return new Map(Array.from(value, ([key, item]) => [mask(key), masked(item, mask, spell)]));
  if (isContainer(value)) return value.map((item) => masked(item, mask, spell));
  if (value === null || typeof value === "boolean") return value;
  const text = scalarText(value as Scalar);
  if (mask(text) !== text) return mask(text);
  return value instanceof Numeral ? spell(value) : value;
}
