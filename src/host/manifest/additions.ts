import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { type SourceKind, sourceKind } from "../sources/names.js";
import type { PluginRequest } from "./read.js";
import { requireUnique } from "./select.js";

export interface PluginNaming {
  readonly alias?: string | undefined;
  readonly label?: string | undefined;
}

/** One argument of `kombustion add`. */
interface Addition {
  readonly name: string;
  readonly kind: SourceKind;
  /** What followed the `@`. */
  readonly version: string | undefined;
}

export function readAddition(word: string, directory: string): Addition {
  const at = /^[./]|^git@|:\/\/|\.tgz$/.test(word) ? -1 : word.indexOf("@", 1);
  const [name, version] = at === -1 ? [word] : [word.slice(0, at), word.slice(at + 1)];
  // No npm name has a slash without a scope, or ends as a source file does.
  const isPath = /^[^@./][^:]*(\/|\.[cm]?[jt]s$)/.test(name) && existsSync(resolve(directory, name));
  const written = (isPath ? `./${name}` : name).replace(/^(\..+?)\/+$/, "$1");
  return { name: written, kind: sourceKind(written), version: version || undefined };
}

const ARCHIVE_ENDING = /-v?\d+\.\d+\.\d+[\w.+-]*\.(tgz|tar\.gz)$/;

const isSameButForVersion = (one: string, other: string): boolean =>
  [one, other].every((path) => ARCHIVE_ENDING.test(path)) &&
  one.replace(ARCHIVE_ENDING, "") === other.replace(ARCHIVE_ENDING, "");

/** A plugin that is already there keeps its entry, unless a label or an alias asks for a second one. */
export function chooseLabel(
  { name, kind }: Addition,
  { label, alias }: PluginNaming,
  plugins: readonly PluginRequest[],
): string {
  const holder = (wanted: string): PluginRequest | undefined => plugins.find((plugin) => plugin.label === wanted);
  if (label !== undefined) {
    if ((holder(label)?.name ?? name) === name) return label;
    throw failure("label-taken", `The label ${label} belongs to another plugin.`, {
      hint: `Choose another --label. To replace that plugin, first run kombustion remove ${label}.`,
    });
  }
  const present = plugins.filter((plugin) => plugin.name === name);
  if (present.length > 0) return requireUnique(present).label;
  // With an alias on either, two versions can stand side by side.
  const replaced = plugins.filter((plugin) => plugin.alias === undefined && isSameButForVersion(plugin.name, name));
  if (kind === "file" && alias === undefined && replaced.length > 0) return requireUnique(replaced).label;
  const stem =
    name
      .replace(/[?#].*/, "")
      .split(/[/\\:]/)
      .findLast((part) => /\w/.test(part))
      ?.replace(/^kombustion-(plugin-)?|(-v?\d+\.\d+\.\d+[\w.+-]*)?\.(tgz|tar\.gz)$|\.[cm]?[jt]s$/g, "") || "plugin";
  let fresh = stem;
  for (let count = 2; holder(fresh) !== undefined; count++) fresh = `${stem}-${count}`;
  return fresh;
}
