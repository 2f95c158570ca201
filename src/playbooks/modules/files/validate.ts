import type { Asking } from "../../../plugin-api/asks.js";
import type { Content } from "../../connections/host.js";
import { isPublicCommand, othersMayRead } from "../../connections/public-file.js";
import { guardShell } from "../../guards/shell.js";
import { findSlots } from "../../guards/shell-words.js";
import { joined, type RenderedFragment } from "../../handlebars/index.js";
import { host } from "../asks.js";
import { CallError, type ModuleContext } from "../contract.js";
import { type Placement, writeOptions } from "./placement.js";

export const VALIDATED_AT_APPLY = "The new content is validated at apply, before it is put in place.";

const WITHHELD = "Its output may quote a private file, so only --show-secrets shows it.";

export interface Validator {
  /** The shell text that checks the file at `path`. */
  script(path: string): string;
  readonly showsPrivateFiles: boolean;
}

export const missingSlot = (): CallError =>
  new CallError("validate has no %s of its own, so it would not check the new file", {
    hint: "Write %s in the task where the command takes the file, as in visudo -cf %s.",
  });

/** Reads the task's `validate`, for files in `folder`. Only a `%s` in the task's own text stands for the file: one in a value stays text. */
export async function readValidator(task: ModuleContext, folder: string): Promise<Validator | undefined> {
  if (task.written("validate") === undefined) return undefined;
  let written: readonly RenderedFragment[] = [];
  await task.render("validate", (fragments) => {
    written = fragments;
    return joined(fragments);
  });
  const files = new Set<RenderedFragment>();
  const fragments = written.flatMap((fragment) =>
    fragment.source !== "template"
      ? fragment
      : fragment.text.split(/(%%|%s)/).map((text): RenderedFragment => {
          if (text !== "%s") return { ...fragment, text: text === "%%" ? "%" : text };
          const file: RenderedFragment = { text, source: "data", place: fragment.place };
          files.add(file);
          return file;
        }),
  );
  const slots = findSlots(fragments).filter(({ fragment, quoting }) => files.has(fragment) && quoting !== "comment");
  if (slots.length === 0) throw missingSlot();
  const bare = new Set(slots.flatMap(({ fragment, quoting }) => (quoting === "none" ? fragment : [])));
  function script(path: string): string {
    const escaped = {
      text: path.replace(/[^\w@%+=:,./-]/gu, (one) => (one === "\n" ? "'\n'" : `\\${one}`)),
      escapeCount: 1,
    };
    const filled = fragments.map((one) =>
      files.has(one) ? { ...one, ...(bare.has(one) ? escaped : { text: path }) } : one,
    );
    return `PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin\n${guardShell(filled)}`;
  }
  // A command that would be refused is found now, and so by a plan too.
  script(`${folder}/file`);
  return { script, showsPrivateFiles: task.showsPrivateFiles };
}

/** Throws unless the validator accepts the content. The destination is not touched. */
export function* validate(validator: Validator, placement: Placement, content: Content): Asking<void> {
  const { dest } = placement;
  const { rc, out } = yield* host.validate(dest, content, writeOptions(placement), validator.script);
  if (rc === 0) return;
  const isShown = validator.showsPrivateFiles || (yield* isPublic(placement));
  const line = /^(?::|:? line )(\d+)\b/.exec(out.split(dest)[1] ?? "")?.[1];
  const output = isShown ? out.trim() : `${line === undefined ? "" : `It names line ${line}. `}${WITHHELD}`;
  const cause =
    rc === 127 ? "the command of validate is not on the host" : `validate refused the new file with exit status ${rc}`;
  throw new CallError(`${cause}, so nothing was changed`, {
    detail: out.trim() === "" ? dest : isShown && output.includes(dest) ? output : `${dest}: ${output}`,
    hint: rc === 127 ? "Install it in an earlier task." : "Correct the content, and run the playbook again.",
  });
}

function* isPublic({ dest, attributes: { mode }, isPrivate }: Placement): Asking<boolean> {
  if (isPrivate || (mode !== undefined && !othersMayRead(mode))) return false;
  return (yield* host.probe(isPublicCommand([dest]))).rc === 0;
}
