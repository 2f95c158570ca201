import { failure } from "../../diagnostics/diagnostic.js";
import { MEGABYTE } from "../../documents/limits.js";
import { type DownloadOptions, downloadArchive, downloadJson, HttpFailure } from "../network/http.js";
import { loadNpmSettings, type NpmSettings } from "../network/npm-settings.js";
import type { Workspace } from "../project.js";
import { type GitHubServer, gitHubServer } from "./github-server.js";

export interface GitHubRelease {
  readonly tag: string;
  readonly isPrerelease: boolean;
  readonly assets: readonly { name: string; apiUrl: string; publicUrl: string }[];
}

const MOST_PAGES = 100;
const PAGE_LIMIT = 32 * MEGABYTE;

const fieldsOf = (list: unknown): Record<string, unknown>[] =>
  Array.isArray(list) ? list.map((item) => ({ ...item })) : [];

function publishedReleases(list: unknown): GitHubRelease[] {
  return fieldsOf(list)
    .filter(({ draft }) => draft !== true)
    .map(({ tag_name, prerelease, assets }) => ({
      tag: String(tag_name),
      isPrerelease: prerelease === true,
      assets: fieldsOf(assets).map(({ name, url: apiUrl, browser_download_url: publicUrl }) => ({
        name: String(name),
        apiUrl: String(apiUrl ?? publicUrl),
        publicUrl: String(publicUrl ?? apiUrl),
      })),
    }));
}

function nextPage(links: unknown, current: URL): URL | undefined {
  const next = /<([^>]+)>;\s*rel="next"/.exec(String(links))?.[1];
  return next === undefined ? undefined : new URL(next, current);
}

/** The part of GitHub's REST API that lists a repository's releases and fetches their assets. */
export class GitHubClient {
  readonly repository: string;
  /** Whether the list of releases ended before the oldest. Older releases can still be fetched by tag. */
  isListTruncated = false;

  /** `name` is `github.com/owner/repository`. */
  static async open(name: string, workspace: Workspace): Promise<GitHubClient> {
    return new GitHubClient(name, gitHubServer(workspace.variables), await loadNpmSettings(workspace));
  }

  private constructor(
    readonly name: string,
    private readonly server: GitHubServer,
    private readonly settings: NpmSettings,
  ) {
    this.repository = name.slice(name.lastIndexOf("/") + 1);
  }

  /** Published releases, in GitHub's order. A page is fetched only when it is reached. */
  async *releases(): AsyncGenerator<GitHubRelease> {
    let url: URL | undefined = this.#address("releases?per_page=100");
    for (let page = 0; url !== undefined && page < MOST_PAGES; page++) {
      // GitHub lists only so many releases, and answers 422 for the page after them.
      const answer = await this.#get(url, page > 0 ? 422 : undefined);
      if (answer === undefined) break;
      yield* publishedReleases(answer.json);
      url = nextPage(answer.headers.link, url);
    }
    this.isListTruncated = url !== undefined;
  }

  async releaseByTag(tag: string): Promise<GitHubRelease | undefined> {
    const answer = await this.#get(this.#address(`releases/tags/${encodeURIComponent(tag)}`), 404);
    return answer && publishedReleases([answer.json])[0];
  }

  /** Only the API's address serves a private repository, and only the public one is free of its rate limit. */
  downloadAsset({ apiUrl, publicUrl }: GitHubRelease["assets"][0]): Promise<Uint8Array> {
    const url = new URL(this.server.token === undefined ? publicUrl : apiUrl, this.server.api);
    return downloadArchive(url, this.#options("application/octet-stream")).catch((error: unknown) =>
      this.#explain(error),
    );
  }

  #address(path: string): URL {
    return new URL(`repos/${this.name.slice("github.com/".length)}/${path}`, this.server.api);
  }

  /** Undefined if the answer has the status `absent`. */
  #get(url: URL, absent: number | undefined): Promise<Awaited<ReturnType<typeof downloadJson>> | undefined> {
    return downloadJson(url, { ...this.#options("application/vnd.github+json"), limit: PAGE_LIMIT }).catch(
      (error: unknown) => (error instanceof HttpFailure && error.status === absent ? undefined : this.#explain(error)),
    );
  }

  #options(accept: string): Omit<DownloadOptions, "limit"> {
    const { api, token } = this.server;
    const authorize = ({ origin }: URL): string | undefined =>
      token !== undefined && origin === api.origin ? `Bearer ${token}` : undefined;
    return { settings: this.settings, accept, authorize };
  }

  #explain(error: unknown): never {
    if (!(error instanceof HttpFailure)) throw error;
    const { status, headers } = error;
    const { token, tokenVariable } = this.server;
    const isSpent = headers["x-ratelimit-remaining"] === "0";
    if (status === 429 || (status === 403 && (isSpent || headers["retry-after"] !== undefined))) {
      const reset = new Date(Number(headers["x-ratelimit-reset"]) * 1000);
      const wait =
        isSpent && reset.getTime() > 0 ? `until ${reset.toISOString()}` : `${headers["retry-after"] ?? 60} s`;
      throw failure("rate-limit", `GitHub's rate limit was reached while fetching ${this.name}.`, {
        hint: `${token === undefined ? `Set ${tokenVariable} for a higher limit, or wait` : "Wait"} ${wait}.`,
      });
    }
    if (status === 401 || status === 403) {
      const hint = `Check that ${tokenVariable} is valid and may read the repository's contents.`;
      throw failure("registry-denied", `GitHub refused access to ${this.name} (HTTP ${status}).`, { hint });
    }
    if (status !== 404) throw error;
    throw failure("no-such-plugin", `${this.name} was not found (HTTP 404).`, {
      hint: `Check the name. A private repository needs a token that may read it, in ${tokenVariable}.`,
    });
  }
}
