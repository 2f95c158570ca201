import { failure } from "../../diagnostics/diagnostic.js";

export interface GitHubServer {
  readonly api: URL;
  readonly token: string | undefined;
  /** The variable that gave the token or, with no token, the one to set. */
  readonly tokenVariable: string;
}

const PUBLIC_API = "https://api.github.com";
const OWN_TOKEN = "KOMBUSTION_GITHUB_TOKEN";

/** The server that `github.com/…` plugins come from, and a token that is meant for that server. */
export function gitHubServer(variables: NodeJS.ProcessEnv): GitHubServer {
  // A runner presets GITHUB_API_URL to its own server, which need not be where the plugins are.
  const choices = ["KOMBUSTION_GITHUB_API_URL", ...(isInActions(variables) ? [] : ["GITHUB_API_URL"])];
  const chosen = choices.find((name) => variables[name]);
  const address = (variables[chosen ?? ""] || PUBLIC_API).replace(/\/?$/, "/");
  if (!/^https?:\/\//.test(address) || !URL.canParse(address)) {
    throw failure("bad-setting", `${chosen} is not an http or https address.`, { hint: "Correct it or unset it." });
  }
  const api = new URL(address);
  const usual = tokenVariables(api, variables);
  const tokenVariable = [OWN_TOKEN, ...usual].find((name) => variables[name]?.trim()) ?? usual[0] ?? OWN_TOKEN;
  return { api, token: variables[tokenVariable]?.trim() || undefined, tokenVariable };
}

const isInActions = ({ GITHUB_ACTIONS }: NodeJS.ProcessEnv): boolean => GITHUB_ACTIONS === "true";

/** The GitHub CLI's token variables that are meant for the server `api`, in its order of precedence. */
function tokenVariables(api: URL, variables: NodeJS.ProcessEnv): string[] {
  const { GITHUB_API_URL, GH_HOST = "" } = variables;
  const isAt = (address: string): boolean => URL.canParse(address) && new URL(address).origin === api.origin;
  const isHosted = isAt(PUBLIC_API) || (api.protocol === "https:" && api.hostname.endsWith(".ghe.com"));
  const isForGh = GH_HOST.endsWith(".ghe.com") ? isAt(`https://api.${GH_HOST}`) : isHosted;
  // GITHUB_TOKEN belongs to the server in GITHUB_API_URL. A workflow puts the same token in GH_TOKEN.
  const isForGitHubToken = GITHUB_API_URL ? isAt(GITHUB_API_URL) : isForGh;
  return [
    ...(isHosted ? [] : ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]),
    ...((isInActions(variables) ? isForGitHubToken : isForGh) ? ["GH_TOKEN"] : []),
    ...(isForGitHubToken ? ["GITHUB_TOKEN"] : []),
  ];
}
