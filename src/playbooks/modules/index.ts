import { authorizedKey } from "./accounts/authorized-key.js";
import { group } from "./accounts/group.js";
import { user } from "./accounts/user.js";
import { unarchive } from "./archives/unarchive.js";
import { http } from "./checks/http.js";
import { reboot } from "./checks/reboot.js";
import { waitFor } from "./checks/wait-for.js";
import { external } from "./commands/external.js";
import { shell } from "./commands/shell.js";
import type { BuiltIn } from "./contract.js";
import { assert } from "./control/assert.js";
import { debug } from "./control/debug.js";
import { facts } from "./control/facts.js";
import { echo, fail } from "./control/messages.js";
import { set } from "./control/set.js";
import { copy } from "./files/copy.js";
import { directory } from "./files/directory.js";
import { download } from "./files/download.js";
import { file } from "./files/file.js";
import { stat } from "./files/stat.js";
import { template } from "./files/transfer.js";
import { git } from "./git/git.js";
import { apt } from "./packages/apt.js";
import { dnf } from "./packages/dnf.js";
import { homebrew } from "./packages/homebrew.js";
import { pacman } from "./packages/pacman.js";
import { aptRepository } from "./packages/repositories/apt-repository.js";
import { deb822Repository } from "./packages/repositories/deb822-repository.js";
import { yumRepository } from "./packages/repositories/yum-repository.js";
import { zypperRepository } from "./packages/repositories/zypper-repository.js";
import { zypper } from "./packages/zypper.js";
import { sdService } from "./sd-service.js";
import { sysctl } from "./sysctl/sysctl.js";

/** The built-in modules, by tag. */
export const BUILT_INS: ReadonlyMap<string, BuiltIn<never, never>> = new Map(
  Object.entries({
    file,
    directory,
    copy,
    template,
    download,
    stat,
    git,
    shell,
    external,
    http,
    wait_for: waitFor,
    reboot,
    apt,
    dnf,
    yum: dnf,
    zypper,
    pacman,
    homebrew,
    apt_repository: aptRepository,
    deb822_repository: deb822Repository,
    yum_repository: yumRepository,
    zypper_repository: zypperRepository,
    sd_service: sdService,
    user,
    group,
    authorized_key: authorizedKey,
    sysctl,
    unarchive,
    echo,
    fail,
    assert,
    debug,
    set,
    facts,
  }) as [string, BuiltIn<never, never>][],
);
