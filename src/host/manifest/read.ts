import { type Diagnostic, failure, KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import type { SourceText } from "../../diagnostics/source-text.js";
import { suggest } from "../../diagnostics/suggest.js";
import { cloudFormationDialect } from "../../documents/cloudformation-dialect.js";
import { readDocument } from "../../documents/read.js";
import { withEntry } from "../../documents/rewrite.js";
import { placeOf, spelledText } from "../../documents/spans.js";
import {
  child,
  childMapping,
  type Deferred,
  isMapping,
  type Mapping,
  type Path,
  type Sensitive,
  type Value,
} from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { checkValue } from "../../schemas/check.js";
import { describeMismatch } from "../../schemas/report-mismatches.js";
import type { Grant } from "../runtime/asks.js";
import { type SourceKind, sourceKind } from "../sources/names.js";
import { type BuildCommand, readBuilds } from "./builds.js";
import { checkCallPlaces, withoutCalls } from "./calls.js";
import { type ByRegion, ENTRY_SECTIONS, type Entries, readEntries } from "./entries.js";
import { checkExternalIds } from "./external-ids.js";
import { type ManifestPipeline, readManifestPipeline } from "./pipeline.js";
import { MANIFEST_SCHEMA } from "./schema.js";
import { settingFaults } from "./setting-faults.js";
import { type ManifestType, readTypes } from "./types.js";

/** One entry of `Plugins`. */
export interface PluginRequest {
  readonly label: string;
  readonly name: string;
  readonly kind: SourceKind;
  /** The manifest's `Version`: a range, or for npm a dist-tag. */
  readonly specifier?: string | undefined;
  readonly alias?: string | undefined;
  readonly grants: readonly Grant[];
  readonly place: Place;
}

/** Only a call gives a value other than text. */
export type ParameterValue = string | Sensitive<string> | Deferred<Value>;

/** The settings that both the manifest and each of its environments may have. */
interface DeploymentSettings {
  readonly region: string | undefined;
  readonly artifactBucket: ByRegion;
  readonly artifactBucketOwner: string | undefined;
  readonly artifactEncryption: string | undefined;
  /** Undefined without a map under `Tags`, which is not the same as an empty one. */
  readonly tags: ReadonlyMap<string, string> | undefined;
  /** Where one of its settings is written. */
  placeOf(setting: string): Place;
}

export interface Environment extends DeploymentSettings {
  /** The name of a plugin's function or backend that helped to compute the parameters, if one did. */
  readonly parametersComputedBy?: string | undefined;
  readonly profile: string | undefined;
  /** The role to assume, as an ARN or a name. */
  readonly role: string | undefined;
  readonly externalId: string | undefined;
  /** The role that CloudFormation acts as, as an ARN or a name. */
  readonly serviceRole: string | undefined;
  /** Empty allows any account. */
  readonly accountIds: readonly string[];
  /** Whether `watch` may run there. */
  readonly isDevelopment: boolean;
  readonly parameters: ReadonlyMap<string, ParameterValue>;
  readonly place: Place;
}

export interface Manifest extends DeploymentSettings, Entries {
  readonly file: string;
  readonly name: string | undefined;
  readonly generateDefaultOutputs: boolean;
  /** The validator's rules that `Validation.Ignore` switches off. */
  readonly ignoredRules: readonly string[];
  readonly plugins: readonly PluginRequest[];
  readonly types: readonly ManifestType[];
  readonly builds: readonly BuildCommand[];
  readonly environments: ReadonlyMap<string, Environment>;
  readonly pipeline: ManifestPipeline | undefined;
  /** Present if a setting outside `entries` and `pipeline` has a function call. That setting is absent until the call is made. */
  readonly withCalls?: { readonly written: Mapping; readonly source: SourceText };
}

export function parseManifest(source: SourceText, warnings: Report): Manifest {
  const report = new Report();
  let manifest: Manifest | undefined;
  try {
    const written = readDocument(source, cloudFormationDialect, report);
    manifest = manifestFrom(written, source, report);
    if (!report.failed) checkExternalIds(manifest, written, report);
  } catch (error) {
    report.absorb(error);
  }
  const diagnostics = report.diagnostics.map((diagnostic) => hideParameterValues(diagnostic, source));
  if (manifest === undefined || report.failed) throw new KombustionError(diagnostics);
  warnings.add(diagnostics);
  return manifest;
}

export function manifestFrom(written: Value, source: SourceText, report: Report): Manifest {
  const literal = withoutCalls(written);
  if (literal !== written) checkCallPlaces(written, report);
  report.throwIfFailed();
  const { value, mismatches } = checkValue(literal, MANIFEST_SCHEMA);
  for (const mismatch of settingFaults(literal, mismatches)) {
    const found = { ...describeMismatch(mismatch, "The manifest", (path, part) => placeOf(written, path, part)) };
    // The Go kombustion ignores unknown keys, so a top-level key that is no misspelling may be there to hold anchors.
    const isForeign = mismatch.kind === "unknown-key" && mismatch.path.length === 1 && found.hint?.startsWith("Use");
    if (isForeign && String(mismatch.path[0]).startsWith("x-")) continue;
    if (mismatch.path[2] === "Parameters" && mismatch.path.length > 3 && mismatch.kind === "type")
      found.hint = 'Write a list as text: "a,b".';
    report.add([{ code: "manifest", file: source.file, ...found, ...(isForeign && { severity: "warning" }) }]);
  }
  report.throwIfFailed();
  const placeAt = (...path: Path): Place => ({ ...placeOf(written, path), sourceLine: undefined });
  const environments = Array.from(childMapping(value, "Environments"), ([name, entry]): [string, Environment] => [
    name,
    {
      ...readDeployment(entry),
      placeOf: (setting) => placeAt("Environments", name, setting),
      profile: textAt(entry, "Profile"),
      role: textAt(entry, "Role"),
      externalId: textAt(entry, "ExternalId"),
      serviceRole: textAt(entry, "ServiceRole"),
      accountIds: ((child(entry, "AccountIDs") ?? []) as string[]).map((id) => id.trim()).filter(Boolean),
      isDevelopment: child(entry, "Development") === true,
      parameters: textEntries(childMapping(entry, "Parameters")),
      place: { ...placeOf(value, ["Environments", name, "AccountIDs"]), sourceLine: undefined },
    },
  ]);
  const settings = [...Object.keys(ENTRY_SECTIONS), "Pipeline", "AllowUnchecked"].reduce(
    (kept, section) => withEntry(kept, section, undefined),
    written as Mapping,
  );
  return {
    ...readDeployment(value),
    placeOf: placeAt,
    file: source.file,
    name: textAt(value, "Name"),
    generateDefaultOutputs: child(value, "GenerateDefaultOutputs") === true,
    ignoredRules: (child(child(value, "Validation"), "Ignore") ?? []) as string[],
    plugins: [...childMapping(value, "Plugins").keys()].flatMap((label) => readPlugin(value, label, report) ?? []),
    types: readTypes(value, written, report),
    builds: readBuilds(value, written, report),
    environments: new Map(environments),
    ...readEntries(value, written, report),
    pipeline: readManifestPipeline(value, written, source, report),
    ...(valueStats(settings).expression && { withCalls: { written: settings, source } }),
  };
}

function readPlugin(manifest: Value, label: string, report: Report): PluginRequest | undefined {
  const entry = childMapping(child(manifest, "Plugins"), label);
  const text = (key: string): string | undefined => textAt(entry, key);
  const name = text("Name") ?? "";
  const place = placeOf(manifest, ["Plugins", label]);
  try {
    const grants = (entry.get("Allow") ?? []) as Grant[];
    return { label, name, kind: sourceKind(name), specifier: text("Version"), alias: text("Alias"), grants, place };
  } catch (error) {
    const { file, line, column } = placeOf(entry, ["Name"], "value");
    report.absorb(error, { file, line, column });
    return undefined;
  }
}

function readDeployment(holder: Value): Omit<DeploymentSettings, "placeOf"> {
  const tags = child(holder, "Tags");
  return {
    region: textAt(holder, "Region"),
    artifactBucket: (child(holder, "ArtifactBucket") ?? undefined) as ByRegion,
    artifactBucketOwner: textAt(holder, "ArtifactBucketOwner"),
    artifactEncryption: textAt(holder, "ArtifactEncryption"),
    tags: isMapping(tags) ? textEntries(tags) : undefined,
  };
}

function textAt(holder: Value, key: string): string | undefined {
  return (child(holder, key) as string | null | undefined)?.trim() || undefined;
}

function textEntries(map: Mapping): Map<string, string> {
  return new Map(Array.from(map.keys(), (key) => [key, spelledText(map, key)]));
}

const hiddenLines = new WeakMap<SourceText, boolean[]>();

/** Removes source lines that may set a parameter. The manifest does not say which parameters are secret. */
export function hideParameterValues(diagnostic: Diagnostic, source: SourceText): Diagnostic {
  const hidden = hiddenLines.get(source) ?? linesUnderParameters(source.text);
  hiddenLines.set(source, hidden);
  const hide = <T extends Place>(place: T): T =>
    place.line !== undefined && place.file === source.file && hidden[place.line - 1]
      ? { ...place, sourceLine: undefined }
      : place;
  return { ...hide(diagnostic), ...(diagnostic.related && { related: diagnostic.related.map(hide) }) };
}

// Lines are found by indentation, because errors also quote a manifest that does not parse.
function linesUnderParameters(text: string): boolean[] {
  const open: { indent: number; isUnder: boolean }[] = [];
  // With tabs, indentation does not show where a section ends, so every later line is hidden.
  let isUnderTabbed = false;
  return text.split("\n").map((line) => {
    const indent = line.search(/\S/);
    if (indent !== -1 && line[indent] !== "#") {
      const isNamed = /param|vars|external/i.test(line);
      if (line.startsWith("\t")) isUnderTabbed ||= isNamed;
      else {
        while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
        open.push({ indent, isUnder: isNamed || open.at(-1)?.isUnder === true });
      }
    }
    return isUnderTabbed || open.at(-1)?.isUnder === true;
  });
}

export function selectEnvironment(manifest: Manifest | undefined, name: string): Environment {
  const environment = manifest?.environments.get(name);
  if (environment !== undefined) return environment;
  throw failure(
    "unknown-environment",
    `Unknown environment ${name}${manifest ? "." : ": there is no manifest here."}`,
    {
      file: manifest?.file,
      hint:
        manifest === undefined
          ? `Write a kombustion.yaml with the line Environments: { ${name}: {} }, or run this in the folder that has one.`
          : (suggest(name, manifest.environments.keys()) ?? "Declare it under Environments in kombustion.yaml."),
    },
  );
}
