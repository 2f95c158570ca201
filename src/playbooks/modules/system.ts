import { group } from "./accounts/group.js";
import { user } from "./accounts/user.js";
import type { BuiltIn } from "./contract.js";
import { git } from "./git/git.js";
import { apt } from "./packages/apt.js";
import { dnf } from "./packages/dnf.js";
import { homebrew } from "./packages/homebrew.js";
import { pacman } from "./packages/pacman.js";
import { zypper } from "./packages/zypper.js";
import { sdService } from "./sd-service.js";

/** The modules that drive a host's own programs, by tag. */
export const SYSTEM_MODULES: Record<string, Omit<BuiltIn<never, never>, "prepare">> = {
  apt,
  dnf,
  git,
  group,
  homebrew,
  pacman,
  sd_service: sdService,
  user,
  yum: dnf,
  zypper,
};
