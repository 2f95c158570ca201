import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { SourceText } from "../../diagnostics/source-text.js";
import { cloudFormationDialect } from "../../documents/cloudformation-dialect.js";
import { removeEntry, setEntry } from "../../documents/edit.js";
import { readSource } from "../../documents/files.js";
import { readDocument } from "../../documents/read.js";
import { withEntry } from "../../documents/rewrite.js";
import { childMapping, type Mapping, mapping, sameValue } from "../../documents/value.js";
import { type Manifest, parseManifest } from "./read.js";

/** A manifest being changed in memory. */
export class ManifestDraft {
  #text: string;
  /** The file as it was read, or undefined if there was none. */
  readonly #original: string | undefined;

  /** `initial` is the text to start from if there is no such file. */
  constructor(
    private readonly directory: string,
    readonly file: string,
    initial?: string,
  ) {
    const isNew = initial !== undefined && !existsSync(resolve(directory, file));
    if (isNew) refuseSecondManifest(directory, file);
    const text = isNew ? "" : readSource(directory, file).text;
    this.#original = this.#onDisk();
    const isBlank = text.split("\n").every((line) => /^(---)?\s*(#|$)/.test(line));
    this.#text = isBlank ? text.replace(/[^\n]$/, "$&\n") + (initial ?? "") : text;
  }

  parse(report = new Report()): Manifest {
    return parseManifest(new SourceText(this.file, this.#text), report);
  }

  /** Adds a plugin, or sets these fields of one that is there. */
  setPlugin(label: string, fields: Record<string, string | undefined>): void {
    const plugins = childMapping(contentOf(this.#text), "Plugins");
    const present = childMapping(plugins, label);
    const changed = [...mapping(fields)].filter(([key, value]) => present.get(key) !== value);
    const edited = plugins.has(label)
      ? changed.reduce((text, [key, value]) => setEntry(text, ["Plugins", label, key], value), this.#text)
      : setEntry(this.#text, ["Plugins", label], new Map(changed));
    this.#accept(edited, withEntry(plugins, label, new Map([...present, ...changed])));
  }

  removePlugin(label: string): void {
    const plugins = withEntry(childMapping(contentOf(this.#text), "Plugins"), label, undefined);
    this.#accept(removeEntry(this.#text, ["Plugins", label]), plugins);
  }

  /** What to write, with the file's own line ends and byte order mark. Undefined if nothing changed. */
  content(): string | undefined {
    const original = this.#original;
    if (this.#onDisk() !== original) {
      throw failure("manifest-changed", `${this.file} changed while this command ran.`, { hint: "Run it again." });
    }
    const text = original?.includes("\r\n") ? this.#text.replaceAll("\n", "\r\n") : this.#text;
    const content = original?.startsWith("\ufeff") ? `\ufeff${text}` : text;
    return content === original ? undefined : content;
  }

  #onDisk(): string | undefined {
    const path = resolve(this.directory, this.file);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }

  /** Keeps an edit only if the edited text parses to the same manifest with these `plugins`. */
  #accept(edited: string, plugins: Mapping): void {
    const withPlugins = (manifest: Mapping, these = childMapping(manifest, "Plugins")): Mapping =>
      withEntry(manifest, "Plugins", these);
    let isRight = false;
    try {
      isRight = sameValue(withPlugins(contentOf(edited)), withPlugins(contentOf(this.#text), plugins));
    } catch {
      // The edited text does not parse, for example because it lost an anchor that is still in use.
    }
    if (!isRight) {
      throw failure("manifest-edit", "Plugins cannot be edited safely: the edit would change something else too.", {
        file: this.file,
        hint: "An anchor or an unusual layout can cause this. Make the change by hand, then run kombustion lock.",
      });
    }
    this.#text = edited;
  }
}

/** A second manifest would take over the lock, and drop the pins of the first. */
function refuseSecondManifest(directory: string, file: string): void {
  const other = readdirSync(directory).find((name) => /^kombustion\.ya?ml(\.txt)?$/i.test(name));
  if (other === undefined) return;
  throw failure("no-manifest", `There is no ${file} in this folder, and ${other} is not read in its place.`, {
    hint: `Rename it to ${file}, or name it with --manifest-file.`,
  });
}

function contentOf(text: string): Mapping {
  return readDocument(new SourceText("", text), cloudFormationDialect, new Report()) as Mapping;
}
