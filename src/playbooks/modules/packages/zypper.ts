import type { Asking } from "../../../plugin-api/asks.js";
import { exitFailure, host } from "../asks.js";
import { packageModule } from "./base.js";
import { installedRpm, rpmProvider } from "./rpm.js";

// Beside 0: a reboot is needed, zypper updated itself, an unreachable repository was skipped.
const SUCCESSES = [0, 102, 103, 106];

function* change(command: readonly string[], operand: string): Asking<void> {
  const result = yield* host.attempt(["zypper", "--non-interactive", ...command, "--", operand]);
  if (!SUCCESSES.includes(result.rc)) throw exitFailure("zypper", result);
}

function* newer(name: string): Asking<string | undefined> {
  const result = yield* host.probe(["zypper", "--non-interactive", "--no-refresh", "--xmlout", "list-updates"], {
    env: { ZYPP_LOGFILE: "/dev/null" },
  });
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
  install: (name, version) =>
    version === undefined ? change(["install"], name) : change(["install", "--oldpackage"], `${name}=${version}`),
  upgrade: (name) => change(["update"], name),
  remove: (name) => change(["remove"], name),
});
