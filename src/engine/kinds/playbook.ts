import { failure } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import type { PlaybookEntry } from "../../host/manifest/entries.js";
import type { LoadedEntry } from "../../project/outline.js";
import type { PlaybookEntryDeployment } from "../playbooks/entry.js";
import { PlaybookFile } from "../playbooks/file.js";
import { checkListed } from "../playbooks/listed.js";
import { openPlaybooks, PlaybookSession } from "../playbooks/session.js";
import type { ProjectContext } from "../project-context.js";
import type { Run } from "../run.js";
import type { Deployment, DeploymentFactory, EntryKind, Request } from "./kind.js";

/** Playbooks on hosts. */
export class PlaybookKind implements EntryKind<PlaybookEntry> {
  /** All the playbooks of a project share one session, so that a password is asked for once. */
  #session: PlaybookSession | undefined;

  constructor(
    private readonly run: Run,
    private readonly request: Request,
  ) {}

  async validateFiles(files: readonly string[]): Promise<void> {
    await (await import("../playbooks/validate.js")).validatePlaybooks(this.run, files, this.request);
  }

  async validateEntry(entry: PlaybookEntry, project: ProjectContext, report: Report): Promise<LoadedEntry<undefined>> {
    await (await this.#deploymentOf(entry, project)).check(report);
    return { kept: undefined };
  }

  async loadFile(file: string): Promise<Deployment> {
    const { run, request } = this;
    if (request.graph) {
      throw failure("bad-flag", "A playbook's plan has no Markdown form by itself.", {
        hint: "Use --format text or json, or list it under Playbooks in the manifest and plan the project.",
      });
    }
    if (/^[{@]|=/.test(request.environment ?? ""))
      throw failure("bad-flag", "Here -e names an environment.", {
        hint: `Give variables as --extra-vars '{"port": 8080}'.`,
      });
    await checkListed(run, file, request);
    const { session, job } = await openPlaybooks(run, [file], request);
    return new PlaybookFile(file, session, job, request);
  }

  async loadEntry(entry: PlaybookEntry, project: ProjectContext): Promise<LoadedEntry<DeploymentFactory>> {
    const deployment = await this.#deploymentOf(entry, project);
    return { kept: () => deployment };
  }

  async #deploymentOf(entry: PlaybookEntry, project: ProjectContext): Promise<PlaybookEntryDeployment> {
    const { run, request } = this;
    const { PlaybookEntryDeployment, functionContextOf } = await import("../playbooks/entry.js");
    this.#session ??= new PlaybookSession(run, request, functionContextOf(project));
    return new PlaybookEntryDeployment(entry, project, this.#session, request);
  }
}
