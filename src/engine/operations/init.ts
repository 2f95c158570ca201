import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import { writeFiles } from "../../documents/write-file.js";
import { defaultProjectName, STARTER_STACK, starterGitignore, starterManifest } from "../../host/manifest/starter.js";
import { DEFAULT_MANIFEST } from "../../host/project.js";
import { modeline, SCHEMA_FOLDER } from "../../project/schemas/paths.js";
import { editorSettings } from "../../project/schemas/settings.js";
import type { CommonOptions } from "../options.js";
import type { Run } from "../run.js";
import { writeSchemas } from "../write-schemas.js";

const STACK_FILE = "stacks/app.yaml";
const GITIGNORE = ".gitignore";

export interface InitOptions extends CommonOptions {
  /** By default the folder's name. */
  readonly name?: string | undefined;
  /** Each environment, with the AWS account that it is limited to, if any. */
  readonly environments?: readonly (readonly [name: string, account: string | undefined])[] | undefined;
  readonly region?: string | undefined;
}

export async function init(run: Run, options: InitOptions): Promise<void> {
  const { workspace, report } = run;
  const { directory } = workspace;
  const file = options.manifestFile ?? DEFAULT_MANIFEST;
  if (existsSync(resolve(directory, file))) {
    throw failure("manifest-exists", `${file} already exists.`, { hint: "Edit it, or run this in another folder." });
  }
  const name = options.name?.trim() || defaultProjectName(directory);
  const environments = new Map(options.environments);
  const files = new Map<string, string>();
  if (!existsSync(resolve(directory, STACK_FILE)))
    files.set(STACK_FILE, modeline(directory, STACK_FILE, "template") + STARTER_STACK);
  const manifest = starterManifest({ name, region: options.region, environments, template: STACK_FILE });
  files.set(file, modeline(directory, file, "manifest") + manifest);
  writeFiles(directory, files);
  for (const written of files.keys()) run.notifyStatus(`Wrote ${written}`);
  // The project works without git's and an editor's files.
  const faults = new Report();
  await faults.attempt(() => writeGitignore(run));
  const settings = editorSettings([], undefined, SCHEMA_FOLDER, workspace);
  await faults.attempt(() => writeSchemas(run, SCHEMA_FOLDER, [], settings));
  report.addAsWarnings(faults.diagnostics);
  run.notifyStatus(`Next: kombustion generate ${STACK_FILE} --stdout`);
}

async function writeGitignore(run: Run): Promise<void> {
  const { directory } = run.workspace;
  const present = readGitignore(directory);
  const text = await starterGitignore(present ?? "");
  if (text === present) return;
  writeFiles(directory, [[GITIGNORE, Buffer.from(text, "latin1")]]);
  run.notifyStatus(`${present === undefined ? "Wrote" : "Added to"} ${GITIGNORE}`);
}

/** One character for each byte, so that every byte is written back as it was. */
function readGitignore(directory: string): string | undefined {
  const path = resolve(directory, GITIGNORE);
  let text: string | undefined;
  try {
    text = existsSync(path) ? readFileSync(path, "latin1") : undefined;
  } catch (error) {
    throw fileFailure("read", GITIGNORE, error);
  }
  if (!text?.includes("\0")) return text;
  throw failure("not-utf8", `${GITIGNORE} is UTF-16, which git does not read, so nothing was added to it.`, {
    hint: "Save it as UTF-8, and add compiled/, .env and .env.* to it.",
  });
}
