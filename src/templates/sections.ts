import type { Place } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import { inheritSpans, placeOf } from "../documents/spans.js";
import { childMapping, describeKind, isMapping, type Mapping, sameValue, type Value } from "../documents/value.js";
import type { PluginResource } from "./plugin-resource.js";
import { SECTIONS } from "./template.js";

const LANGUAGE_EXTENSIONS = "AWS::LanguageExtensions";

export interface GeneratedSections {
  readonly resource: PluginResource;
  readonly sections: Mapping;
}

/**
 * Puts generated sections into the template, or fragment, that held their plugin resources. Generated resources take
 * their plugin resource's place; other entries follow the written ones. `author` is who wrote `written`, if not the user.
 */
export function mergeSections(
  written: Mapping,
  generated: readonly GeneratedSections[],
  author: PluginResource | undefined,
  report: Report,
): Mapping {
  let merged = written;
  for (const name of SECTIONS) {
    const parts = generated.filter(({ sections }) => name === "Resources" || sections.has(name));
    const own = written.get(name) ?? null;
    if (parts.length === 0) continue;
    if (name === "Transform") {
      merged = withSection(
        merged,
        name,
        mergeTransforms(
          own,
          parts.map(({ sections }) => sections.get(name) ?? null),
        ),
      );
    } else if (own === null || isMapping(own)) {
      const section = mergeSection(name, written, parts, author, report);
      if (section.size > 0 || own !== null) merged = withSection(merged, name, section);
    } else {
      const message = `${name} must be a map, not ${describeKind(own)}, for a plugin to add to it.`;
      report.error("not-a-template", message, { ...placeOf(written, [name]), hint: "Check its indentation." });
    }
  }
  return merged;
}

function mergeSection(
  name: string,
  written: Mapping,
  parts: readonly GeneratedSections[],
  author: PluginResource | undefined,
  report: Report,
): Mapping {
  const own = childMapping(written, name);
  const section: Mapping = inheritSpans(new Map(), own);
  const origins = new Map<string, PluginResource | undefined>();

  function add(key: string, value: Value, origin: PluginResource | undefined): void {
    if (!section.has(key)) {
      section.set(key, value);
      origins.set(key, origin);
    } else if (name === "Resources" || !sameValue(section.get(key), value)) {
      const [first, second] = [origins.get(key), origin].map((from) => ({
        who: from?.label ?? "the template",
        place: from?.place() ?? placeOf(own, [key]),
      })) as [{ who: string; place: Place }, { who: string; place: Place }];
      const clash = name === "Resources" ? "is defined twice" : "has two different values";
      report.error("collision", `${name}.${key} ${clash}: by ${first.who} and by ${second.who}.`, {
        ...second.place,
        related: [{ ...first.place, message: "The first comes from here." }],
        hint: name === "Resources" ? "Rename one, or move the generated one with LogicalIds." : "Rename one of them.",
      });
    }
  }

  const addGenerated = ({ resource, sections }: GeneratedSections): void => {
    for (const [key, value] of childMapping(sections, name)) add(key, value, resource);
  };
  const inPlace = new Map(name === "Resources" ? parts.map((part) => [part.resource.name, part]) : []);
  for (const [key, value] of own) {
    const part = inPlace.get(key);
    if (part === undefined) add(key, value, author);
    else addGenerated(part);
  }
  if (name !== "Resources") parts.forEach(addGenerated);
  return section;
}

export function mergeTransforms(own: Value, added: readonly Value[]): Value {
  const asList = (value: Value): Value[] => (Array.isArray(value) ? value : value === null ? [] : [value]);
  const transforms = [...asList(own)];
  for (const transform of added.flatMap(asList)) {
    if (transforms.some((present) => sameValue(present, transform))) continue;
    // CloudFormation needs the language extensions to run before the serverless transform.
    const serverless = transforms.findIndex((present) => String(present).startsWith("AWS::Serverless"));
    transforms.splice(
      transform === LANGUAGE_EXTENSIONS && serverless !== -1 ? serverless : transforms.length,
      0,
      transform,
    );
  }
  return transforms.length === 1 && !Array.isArray(own) ? (transforms[0] as Value) : transforms;
}

/** Sets a section. A new one goes where templates usually have it, and the written order stays. */
export function withSection(template: Mapping, name: string, section: Value): Mapping {
  const entries = [...template];
  const before = entries.findIndex(([key]) => SECTIONS.indexOf(key) > SECTIONS.indexOf(name));
  if (!template.has(name)) entries.splice(before === -1 ? entries.length : before, 0, [name, section]);
  return inheritSpans(new Map(entries).set(name, section), template);
}
