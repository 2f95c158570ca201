import type { ExplainedResource, ExplainResult } from "../../engine/operations/explain.js";
import type { PluginIdentity, PluginLink, SourceLine, StepPart } from "../../templates/explain.js";
import { formatTable } from "./table.js";
import { oneLine, printable } from "./text.js";
import { View } from "./view.js";

type Row = [string, string];

export class ExplainView extends View<ExplainResult> {
  override show({ file, resources }: ExplainResult): void {
    const { terminal } = this;
    const [, logicalId] = this.args;
    if (this.wantsJson) terminal.printJson({ file, resources: resources.map((one) => ({ ...one, yaml: undefined })) });
    else if (resources.length === 0) terminal.printStatus(`${file} has no resources.`);
    else terminal.print(logicalId === undefined ? overview(resources) : resources.map(detail).join("\n\n"));
  }
}

/** Resources under the line that they came from, each with what else had a part in it. */
function overview(all: readonly ExplainedResource[]): string {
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

function detail(one: ExplainedResource): string {
  const rows: Row[] = [
    ["from", [describeLine(one), ...sourcesOf(one)].join(", ")],
    ...one.madeBy.flatMap((link, at): Row[] => [
      [at === 0 ? "made by" : "through", describeLink(link)],
      ["", [link.plugin.name, link.plugin.integrity ?? "(local source)"].join(" ")],
    ]),
    ...alterations(one),
  ];
  const definition = printable(one.yaml ?? "").trimEnd();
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

function sourcesOf({ fragment, file, producers, computedBy }: ExplainedResource): string[] {
  return [
    ...(fragment === undefined ? [] : [fragment === file ? "in a fragment" : `in the fragment ${fragment}`]),
    ...producers.map(({ kind, name }) => `by the ${kind} ${name}`),
    ...(computedBy === undefined ? [] : [`computed with ${computedBy}`]),
  ];
}

/** The renames, overrides and steps that touched a resource, in the order in which they happened. */
function alterations({ madeBy, steps }: ExplainedResource): Row[] {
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

const describeLine = ({ file = "", line }: SourceLine): string => (line === undefined ? file : `${file}:${line}`);
const describePlugin = ({ label, version }: PluginIdentity): string => `plugin ${label}${version ? ` ${version}` : ""}`;
const describeLink = ({ name, type, plugin }: PluginLink): string => `${name} (${type}, ${describePlugin(plugin)})`;
