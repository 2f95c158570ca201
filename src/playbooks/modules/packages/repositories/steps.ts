import type { Asking } from "../../../../plugin-api/asks.js";
import type { Done, Module } from "../../../../plugin-api/module.js";
import type { QueryResult } from "../../asks.js";
import { CallError, type ModuleContext } from "../../contract.js";
import { uncertainInPlan } from "../../differences.js";
import { inScratch } from "../../scratch.js";
import { predictedIndex, refresh } from "../package-index.js";
import { applyChange, type HostFile, restore, stage } from "./host-files.js";
import { armour, fingerprintsOf, hasKey } from "./openpgp.js";
import { type Proposal, propose } from "./proposal.js";
import type { Repository, RepositoryTask } from "./repository.js";
import { eraseKeys, importedOf, importKeys } from "./rpm-keyring.js";
import { type OneOrMore, readKeySources } from "./signing-keys.js";

export interface RepositoryAction extends RepositoryTask {
  readonly task: ModuleContext;
  /** What the last query found to do. */
  proposal?: Proposal;
}

export async function prepareRepository(
  repository: Repository,
  given: { keys: OneOrMore; fingerprint?: OneOrMore; remove: boolean; update_cache: boolean },
  task: ModuleContext,
): Promise<RepositoryAction> {
  const { remove, update_cache: updatesCache } = given;
  const keys = await (remove ? readKeySources([], [], task) : readKeySources(given.keys, given.fingerprint, task));
  return { repository, keys, remove, updatesCache, task };
}

const readsRepository = ({ repository, remove, updatesCache }: RepositoryTask): boolean =>
  updatesCache && repository.isEnabled && !remove;

/** Has the package manager read the repository from a temporary folder, before any of the host's files is touched. */
function* tryOut(
  action: RepositoryTask,
  { source, entry = "", stored, trusted }: Proposal,
  scratch: string,
): Asking<void> {
  const { repository } = action;
  const { path } = source.file;
  const [key, credentials] = [`${scratch}/key.asc`, `${scratch}/credentials.conf`];
  let staged = entry;
  if (stored.length > 0) {
    yield* stage(key, armour(stored), "644");
    staged = staged.replaceAll(repository.keyPath(path), key);
  }
  if (repository.credentials?.text !== undefined) {
    yield* stage(credentials, repository.credentials.text);
    staged = staged.replaceAll(repository.credentials.path, credentials);
  }
  const trial = { scratch, entry: staged, credentials, keys: trusted, path, text: source.with(entry) ?? "" };
  if (repository.check) yield* repository.check(trial);
  if (readsRepository(action)) yield* repository.tryOut(trial);
}

function* query(action: RepositoryAction): Asking<QueryResult> {
  const { repository, remove, task } = action;
  const predicted = task.predicted && predictedIndex(task.predicted, repository.index);
  const wasChanged = predicted?.hasOtherRepositories ?? false;
  // This stands if the task turns out to be known only at apply.
  if (predicted) predicted.hasOtherRepositories = true;
  const proposal = yield* propose(action, task);
  const { source, fields, diff, trusted } = proposal;
  action.proposal = proposal;
  if (fields.length === 0) {
    if (predicted) predicted.hasOtherRepositories = wasChanged;
    return { need: "nothing", notes: proposal.notes };
  }
  if (remove) return { need: "remove", diff };
  yield* inScratch((scratch) => tryOut(action, proposal, scratch));
  // An apply shows no diff, and nor does the plan of a task with a secret.
  const namesKeys = trusted.length > 0 && (task.isSecret || !predicted);
  const notes = [...proposal.notes, ...(namesKeys ? [`Signing key: ${fingerprintsOf(trusted)}`] : [])];
  return source.hasEntry ? { need: "modify", fields, diff, notes } : { need: "create", diff, notes };
}

/** Another repository's fault does not undo the change, or two broken repositories could never be mended. */
function* refreshOthers({ repository, updatesCache }: RepositoryTask): Asking<Done> {
  try {
    if (updatesCache && repository.refreshesAll) yield* refresh(repository.index);
    return {};
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    return {
      message: `The index of another repository could not be refreshed:\n${error.more.detail ?? error.message}`,
    };
  }
}

function* change(action: RepositoryAction): Asking<Done> {
  const { source, entry = "", changes, imports, erasures } = action.proposal as Proposal;
  const known = yield* importedOf(imports);
  const changed: HostFile[] = [];
  try {
    for (const one of changes) {
      yield* applyChange(one);
      changed.unshift(one.file);
    }
    yield* eraseKeys(known);
    yield* importKeys(imports);
    if (readsRepository(action)) yield* action.repository.refresh(source.file.path, entry);
  } catch (error) {
    if (!(error instanceof CallError) || changed.length + imports.length === 0) throw error;
    for (const file of changed) yield* restore(file);
    yield* eraseKeys(imports.filter((key) => !hasKey(known, key)));
    throw new CallError(`${error.message}, so the old files were put back`, error.more);
  }
  yield* eraseKeys(erasures);
  return yield* refreshOthers(action);
}

/** The methods that every repository module has. */
export const REPOSITORY_STEPS: Omit<Module<RepositoryAction>, "description" | "properties"> = {
  query: (action) => uncertainInPlan(query(action)),
  create: change,
  modify: change,
  remove: change,
};
