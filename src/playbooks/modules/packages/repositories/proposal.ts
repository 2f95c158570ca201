import type { Asking } from "../../../../plugin-api/asks.js";
import { KnownAtApply } from "../../../variables/pending.js";
import { CallError, type ModuleContext } from "../../contract.js";
import { difference } from "../../differences.js";
import { describeChange, differs, type FileChange, filesWith, type HostFile, readFile } from "./host-files.js";
import { armour, fingerprintsOf, hasKey, keysIfAny, MARK, type PublicKey } from "./openpgp.js";
import type { Repository, RepositoryTask, SourceFile } from "./repository.js";
import { importedOf, usedNowhereElse } from "./rpm-keyring.js";
import { chooseKeys } from "./signing-keys.js";

const KEY_PATH = /\/etc\/(?:apt\/keyrings|pki\/rpm-gpg)\/[\w.-]+/g;
const HOLDS_SECRET = /[?&][\w-]*(auth|key|token)[\w-]*=|:\/\/[^\s/]*@|^(username|password)=/im;

/** What a repository task would change. */
export interface Proposal {
  readonly source: SourceFile;
  /** Undefined for a removal. */
  readonly entry: string | undefined;
  /** In an order in which no entry is ever without its key and its credentials. */
  readonly changes: readonly FileChange[];
  readonly stored: readonly PublicKey[];
  /** Every key that the repository is to be trusted with. */
  readonly trusted: readonly PublicKey[];
  /** The keys to put into rpm's database, and those to take out of it. */
  readonly imports: readonly PublicKey[];
  readonly erasures: readonly PublicKey[];
  readonly fields: readonly string[];
  readonly diff: string;
  readonly notes: readonly string[];
}

function* isUsedElsewhere(repository: Repository, sources: readonly SourceFile[], path: string): Asking<boolean> {
  const users = yield* filesWith(path, repository.sourcePatterns);
  return users.some((user) => !sources.some(({ file }) => file.path === user));
}

/** The key files that a repository task wrote, and that nothing names after the edits. */
function* orphanedKeys(repository: Repository, sources: SourceFile[], edits: FileChange[]): Asking<HostFile[]> {
  const named = (text: string | undefined): string[] => text?.match(KEY_PATH) ?? [];
  const kept = edits.flatMap(({ text }) => named(text));
  const orphans: HostFile[] = [];
  for (const path of new Set(sources.flatMap(({ file }) => named(file.text)).filter((one) => !kept.includes(one)))) {
    const file = yield* readFile(path);
    if (file.text?.includes(MARK) && !(yield* isUsedElsewhere(repository, sources, path))) orphans.push(file);
  }
  return orphans;
}

function* requireUnshared(repository: Repository, sources: readonly SourceFile[], path: string): Asking<void> {
  if (!sources.some(({ others }) => others.includes(path)) && !(yield* isUsedElsewhere(repository, sources, path)))
    return;
  throw new CallError("another repository uses the key's file, with another key", {
    detail: path,
    hint: "Give this repository another name or `filename`, or remove the other one.",
  });
}

function describeKeyChange({ file, text }: FileChange): string {
  const [before = "", after = ""] = [file.bytes, text === undefined ? text : Buffer.from(text)].map((bytes) =>
    fingerprintsOf(keysIfAny(bytes)),
  );
  if (before === after) return `key: ${after} has new subkeys, dates or signatures, in ${file.path}`;
  return `${difference("key", before, after).diff}, in ${file.path}`;
}

/** The changes to rpm's database. rpm does not update a key that it has, so a renewed one goes out and in again. */
function* keyringChanges(
  { importer }: Repository,
  trusted: readonly PublicKey[],
  keyChanges: readonly FileChange[],
): Asking<Pick<Proposal, "imports" | "erasures">> {
  const [imports, erasures]: [PublicKey[], PublicKey[]] = [[], []];
  if (importer === undefined) return { imports, erasures };
  const old = keyChanges.flatMap(({ file }) => keysIfAny(file.bytes));
  const imported = importer === "task" || old.length > 0 ? yield* importedOf([...trusted, ...old]) : [];
  for (const key of trusted) {
    const isRenewed = hasKey(old, key) && !old.some(({ bytes }) => bytes.equals(key.bytes));
    if (hasKey(imported, key) ? isRenewed : importer === "task") imports.push(key);
  }
  for (const { file } of keyChanges) {
    const dropped = keysIfAny(file.bytes).filter((key) => hasKey(imported, key) && !hasKey(trusted, key));
    erasures.push(...(yield* usedNowhereElse(dropped, file.path)));
  }
  return { imports, erasures };
}

export function* propose({ repository, keys, remove }: RepositoryTask, task: ModuleContext): Asking<Proposal> {
  const sources = yield* repository.find();
  const [source] = sources;
  const keyPath = repository.keyPath(source.file.path);
  if ([keyPath, ...sources.map(({ file }) => file.path)].some((path) => task.predicted?.changes(path)))
    throw new KnownAtApply("an earlier task changes a file of this repository");
  const keyFile = keys.urls.length + keys.given.length > 0 ? yield* readFile(keyPath) : { path: keyPath };
  const installed = keysIfAny(keyFile.bytes);
  const { stored, onHost, notes } = yield* chooseKeys(keys, installed, task.predicted);
  if (installed.length > 0 && fingerprintsOf(installed) !== fingerprintsOf(stored))
    yield* requireUnshared(repository, sources, keyPath);

  const entry = remove ? undefined : repository.entry([...(stored.length > 0 ? [keyPath] : []), ...keys.paths]);
  // A secret in a task with a login is taken to be that login, unless the entry shows otherwise.
  const isPrivate =
    entry !== undefined &&
    ((task.isSecret && !repository.hasLogin) || task.mask(entry) !== entry || HOLDS_SECRET.test(entry));
  const edits = sources.map((one) => ({ file: one.file, text: one.with(entry), isPrivate }));
  const keyChanges: FileChange[] = [
    ...(stored.length > 0 ? [{ file: keyFile, text: armour(stored) }] : []),
    ...(yield* orphanedKeys(repository, sources, edits)).map((file) => ({ file, text: undefined })),
  ].filter(differs);
  const { credentials } = repository;
  const logins: FileChange[] = [];
  if (credentials !== undefined)
    logins.push({
      file: yield* readFile(credentials.path),
      text: remove ? undefined : credentials.text,
      isPrivate: true,
    });

  const trusted = [...stored, ...onHost];
  const { imports, erasures } = yield* keyringChanges(repository, trusted, keyChanges);
  const lines = {
    repository: edits.filter(differs).map((edit) => describeChange(edit, task.showsPrivateFiles)),
    key: [
      ...keyChanges.map(describeKeyChange),
      ...(imports.length > 0 ? [`rpm imports: ${fingerprintsOf(imports)}`] : []),
      ...(erasures.length > 0 ? [`rpm no longer trusts: ${fingerprintsOf(erasures)}`] : []),
    ],
    credentials: logins
      .filter(differs)
      .map(({ file, text }) => `credentials: ${text === undefined ? "removed from" : "written to"} ${file.path}`),
  };
  const fields = Object.entries(lines).flatMap(([field, found]) => (found.length > 0 ? field : []));
  const used = onHost.length > 0 ? [`key: ${fingerprintsOf(onHost)}, from ${keys.paths.join(", ")}`] : [];
  const supporting = [...keyChanges, ...logins];
  const changes = [
    ...supporting.filter(({ text }) => text !== undefined),
    ...edits,
    ...supporting.filter(({ text }) => text === undefined),
  ].filter(differs);
  const diff = [...Object.values(lines).flat(), ...used].join("\n");
  return { source, entry, changes, stored, trusted, imports, erasures, fields, diff, notes };
}
