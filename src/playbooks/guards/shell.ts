import { posix } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { joined, type OutputGuard, type RenderedFragment } from "../handlebars/index.js";
import { Octal } from "../variables/written.js";
import { refuseEmptyParts, refuseEmptyTarget } from "./empty-parts.js";
import { findSlots, type SimpleCommand, type Slot, textOf, type Word } from "./shell-words.js";

const SHELL_SYNTAX = /[;&|<>()$`\\"'*?[\]{}\n\r]|(?<!\S)#/;
const BLANKS = /[ \t]/g;
const BEFORE_PROGRAM = /^(\w+=|(if|then|elif|else|while|until|do|!|\{|time|sudo|exec|command)$)/;

const SHELLS = /^((ba|da|a|k|z)?sh|su|runuser|flock)$/;
/** Programs that join their arguments, and have a shell read the result. */
const JOINERS = /^(ssh|eval|watch|trap)$/;
/** Programs that split their input into words. */
const INPUT_READERS = /^((ba|da|a|k|z)?sh|ssh|su|xargs|at|crontab)$/;
/** Programs for which an argument with a slash in it is seldom a path. */
const TEXT_TOOLS = /^(echo|printf|sed|awk|perl|e?grep|tr)$/;
const DESTRUCTIVE = /^(rm|shred|mv|find|chmod|chown|chgrp|cd)$/;
const TAKES_TARGETS = /^(rm|shred|mv|find|chmod|chown|chgrp|cp|rsync|scp)$/;
const ENTERS = /^(cd|pushd)$/;
const TAKES_MODE = /^(chmod|install|mkdir|umask)$/;

const AS_SHELL_TEXT = "If it is meant as shell text, or as several arguments, set unsafe: true.";

const IN_DOCUMENT =
  "Write the text with !template, or pipe it in with printf '%s\\n' {{ shell_escape name }} in place of the here-document.";

/** Keeps each value that is put into shell text as one word of plain text, or refuses it. */
export const guardShell: OutputGuard = (fragments) => {
  if (fragments.every(({ source }) => source === "template")) return joined(fragments);
  const slots = findSlots(fragments);
  for (const [word, { command }] of new Map(slots.map((slot) => [slot.word, slot]))) checkAsPath(word, command);
  const texts = new Map(slots.map((slot) => [slot.fragment, textFor(slot)]));
  return fragments.map((one) => texts.get(one) ?? one.text).join("");
};

function refusal({ place }: RenderedFragment, cause: string, hint: string): Error {
  return failure("unsafe-command", `This value ${cause}, so it could change what the command does.`, {
    ...place(),
    hint,
  });
}

const programs = new WeakMap<SimpleCommand, string[]>();

/** The base names of the program and its arguments. A wrapper such as `env` may run any of its arguments. */
function namesIn(command: SimpleCommand): string[] {
  if (!programs.has(command)) {
    const words = command.words.filter(({ isRedirection }) => !isRedirection).map(textOf);
    const start = words.findIndex((word) => !BEFORE_PROGRAM.test(word));
    programs.set(command, start === -1 ? [] : [...new Set(words.slice(start).map((word) => posix.basename(word)))]);
  }
  return programs.get(command) as string[];
}

const matches = new WeakMap<SimpleCommand, Map<RegExp, boolean>>();

/** Whether the command may run one of the programs. The answer is cached, as a loop may give it thousands of words. */
function runs(command: SimpleCommand | undefined, names: RegExp): boolean {
  if (command === undefined) return false;
  const known = matches.get(command) ?? new Map<RegExp, boolean>();
  matches.set(command, known);
  if (!known.has(names))
    known.set(
      names,
      namesIn(command).some((name) => names.test(name)),
    );
  return known.get(names) as boolean;
}

function wordBefore(word: Word, { words }: SimpleCommand): string {
  const before = words[words.indexOf(word) - 1];
  return before === undefined ? "" : textOf(before);
}

const isScriptArgument = (word: Word, command: SimpleCommand): boolean =>
  runs(command, SHELLS) && /^(-[a-z]*c|--command)$/.test(wordBefore(word, command));

const isInDocument = ({ word }: Slot): boolean => word.endsDocument !== undefined;

/** Whether a second shell reads the word, as with `sh -c` or `ssh`. */
function isReadAgain(slot: Slot): boolean {
  const { word, command } = slot;
  if (isInDocument(slot)) return runs(command, INPUT_READERS) || runs(command.pipesInto, INPUT_READERS);
  if (word.isRedirection) return false;
  const isPiped = /^(echo|printf)$/.test(namesIn(command)[0] ?? "") && runs(command.pipesInto, INPUT_READERS);
  return isPiped || runs(command, JOINERS) || isScriptArgument(word, command);
}

function isBareWhenReadAgain(slot: Slot): boolean {
  if (!isReadAgain(slot)) return false;
  return findSlots(slot.word.fragments).find(({ fragment }) => fragment === slot.fragment)?.quoting === "none";
}

function textFor(slot: Slot): string {
  const { fragment, quoting, word, command } = slot;
  const { text } = fragment;
  if (word.endsDocument) throw refusal(fragment, "ends the here-document", "Choose another delimiter.");
  if (fragment.value instanceof Octal && runs(command, TAKES_MODE))
    throw refusal(fragment, "was written in octal and prints in decimal", 'Write the mode as text, as in "0644".');
  if (fragment.escapeCount) return checkEscaped(slot);
  if (SHELL_SYNTAX.test(text)) {
    const hint = `Write {{ shell_escape name }}, outside any quotes, to pass it as one argument. ${AS_SHELL_TEXT}`;
    throw refusal(fragment, "has shell syntax in it", isInDocument(slot) ? IN_DOCUMENT : hint);
  }
  if (quoting === "comment" || !/^$|[ \t~]/.test(text)) return text;
  if (quoting === "escaped") throw refusal(fragment, "follows a backslash", "Remove the backslash.");
  const isAlone = !word.hasQuotes && textOf(word) === text;
  if ((text !== "" || textOf(word).includes(" ") || isAlone) && isBareWhenReadAgain(slot)) {
    const hint = `Put it in quotes for that shell too, as in sh -c "ls '{{ name }}'". ${AS_SHELL_TEXT}`;
    throw refusal(fragment, "would not be one word of plain text to the second shell that reads it", hint);
  }
  if (quoting !== "none") return text;
  if (expandsHome(slot)) {
    const hint = `Give the whole path, or write "{{ name }}" in quotes to keep the ~ as it is. ${AS_SHELL_TEXT}`;
    throw refusal(fragment, "has a ~ that the shell would expand", hint);
  }
  // Jet playbooks pass any number of arguments in one variable, so a value that stands alone could be meant either way.
  const mayBeArguments = isAlone ? /^$|[ \t]/.test(text) : text !== text.trim();
  if (mayBeArguments && !word.isRedirection && namesIn(command)[0] !== "echo") {
    const inQuotes = 'Write "{{ name }}" in quotes to pass it as one argument.';
    throw text === ""
      ? refusal(fragment, "is empty", `${inQuotes} To leave it out, put it inside {{#if name}}.`)
      : refusal(fragment, "has a space in it", `${inQuotes} ${AS_SHELL_TEXT}`);
  }
  return text.replace(BLANKS, "\\$&");
}

/** The shell expands a `~` at the start of a word, and after the `=` or a `:` of an assignment. */
function expandsHome({ fragment, word }: Slot): boolean {
  const before = joined(word.fragments.slice(0, word.fragments.indexOf(fragment)));
  const home = /^(\w+=(.*:)?)?~/s.exec(before + fragment.text);
  return home !== null && home[0].length > before.length;
}

/** `shell_escape` gives a bare word. Inside quotes its backslashes would stay, and a quote in it would end them. */
function checkEscaped(slot: Slot): string {
  const { fragment, quoting, word, command } = slot;
  const { text, escapeCount = 0 } = fragment;
  if (!/[\\']/.test(text)) return text;
  const isForSecondShell = isBareWhenReadAgain(slot);
  if (quoting === "none") {
    const isWholeScript = word.fragments.length === 1 && isScriptArgument(word, command);
    if (escapeCount > 1 || isWholeScript || !isReadAgain(slot)) return text;
    const hint = "Escape it for both, as in {{ shell_escape (shell_escape name) }}.";
    throw refusal(fragment, "is escaped for one shell, and a second reads it", hint);
  }
  if (quoting === "single" && isForSecondShell && !text.includes("'")) return text;
  if (quoting === "literal" && isForSecondShell && !text.includes("\n")) return text;
  if (isInDocument(slot)) throw refusal(fragment, "is escaped and also in a here-document", IN_DOCUMENT);
  throw refusal(fragment, "is escaped and also inside quotes", "Put {{ shell_escape name }} outside any quotes.");
}

function checkAsPath(word: Word, command: SimpleCommand): void {
  const text = textOf(word);
  const isText = word.endsDocument !== undefined || text.includes("://");
  if (isText || (!word.isRedirection && TEXT_TOOLS.test(namesIn(command)[0] ?? ""))) return;
  const unescaped = word.fragments.map((one) => (one.escapeCount && one.text === "''" ? { ...one, text: "" } : one));
  if (isScriptArgument(word, command) || (runs(command, JOINERS) && text.includes(" "))) {
    for (const inner of findSlots(unescaped)) checkAsPath(inner.word, inner.command);
    return;
  }
  refuseEmptyParts(unescaped, runs(command, DESTRUCTIVE));
  // `cd ""` and `-C ""` stay in the current folder, and the script goes on there.
  const isFolder = (): boolean => runs(command, ENTERS) || /^(-C|--directory)$/.test(wordBefore(word, command));
  if (
    unescaped.some((one) => one.text === "") &&
    (text === "" || text === "''" ? isFolder() : runs(command, TAKES_TARGETS))
  )
    refuseEmptyTarget(unescaped);
}
