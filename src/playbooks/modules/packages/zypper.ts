import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { type Operation, packageModule, simulationFailure } from "./base.js";
import { installedRpm, rpmProvider } from "./rpm.js";

// Besides 0: a reboot is needed (102), zypper updated itself (103), an unreachable repository was skipped (106).
const SUCCESSES = [0, 102, 103, 106];
const NOT_INSTALLED = 127;

const ENTITIES: Readonly<Record<string, string>> = { apos: "'", quot: '"', lt: "<", gt: ">", amp: "&" };

function commandFor({ verb, name, version }: Operation, options: readonly string[] = []): string[] {
  if (version !== undefined) return ["install", "--oldpackage", ...options, "--", `${name}=${version}`];
  return [verb === "upgrade" ? "update" : verb, ...options, "--", name];
}

const askIndex = (command: readonly string[]): Asking<RunResult> =>
  host.probe(["zypper", "--non-interactive", "--no-refresh", "--xmlout", ...command], {
    env: { ZYPP_LOGFILE: "/dev/null" },
  });

function* simulate(operation: Operation): Asking<string[]> {
  const result = yield* askIndex(commandFor(operation, ["--dry-run"]));
  if (result.rc === NOT_INSTALLED) throw exitFailure("zypper", result);
  if (!SUCCESSES.includes(result.rc)) {
    const words = result.out.match(/(?<=<message type="error">|<description>)[^<]+/g) ?? [result.err];
    const text = words.join("\n").replace(/&(\w+);/g, (entity, name) => ENTITIES[name] ?? entity);
    throw simulationFailure(
      "zypper",
      operation,
      text,
      "If the host's index is old, run zypper refresh in an earlier task.",
    );
  }
  const [removed = ""] = /<to-remove>.*?<\/to-remove>/s.exec(result.out) ?? [];
  return removed.match(/(?<=<solvable [^>]*\bname=")[^"]+/g) ?? [];
}

function* perform(operation: Operation): Asking<void> {
  const result = yield* host.attempt(["zypper", "--non-interactive", ...commandFor(operation)], { mustFinish: true });
  if (!SUCCESSES.includes(result.rc)) throw exitFailure("zypper", result);
}

function* newer(name: string): Asking<string | undefined> {
  const result = yield* askIndex(["list-updates"]);
  if (!SUCCESSES.includes(result.rc)) throw exitFailure("zypper", result);
  for (const [element] of result.out.matchAll(/<update [^>]*>/g)) {
    const attribute = (key: string): string | undefined => new RegExp(` ${key}="([^"]*)"`).exec(element)?.[1];
    if ([attribute("name"), `${attribute("name")}.${attribute("arch")}`].includes(name)) return attribute("edition");
  }
  return undefined;
}

export const zypper = packageModule({
  description: "Installs, updates or removes an RPM package with zypper.",
  versions: "Such as 2.4-1.2, or 2.4 for any release. An installed package moves up or down to it.",
  installed: installedRpm,
  provider: rpmProvider,
  newer,
  simulate,
  perform,
});
