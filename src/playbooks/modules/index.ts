import type { BuiltIn } from "./contract.js";

/** The built-in modules, by tag. A playbook loads only those that it uses. */
export const BUILT_INS: ReadonlyMap<string, () => Promise<BuiltIn>> = new Map(
  Object.entries({
    file: async () => (await import("./files/file.js")).file,
    directory: async () => (await import("./files/directory.js")).directory,
    copy: async () => (await import("./files/copy.js")).copy,
    template: async () => (await import("./files/template.js")).template,
    download: async () => (await import("./files/download.js")).download,
    stat: async () => (await import("./files/stat.js")).stat,
    git: async () => (await import("./git/git.js")).git,
    shell: async () => (await import("./commands/shell.js")).shell,
    external: async () => (await import("./commands/external.js")).external,
    http: async () => (await import("./checks/http.js")).http,
    wait_for: async () => (await import("./checks/wait-for.js")).waitFor,
    reboot: async () => (await import("./checks/reboot.js")).reboot,
    apt: async () => (await import("./packages/apt.js")).apt,
    dnf: async () => (await import("./packages/dnf.js")).dnf,
    yum: async () => (await import("./packages/dnf.js")).dnf,
    zypper: async () => (await import("./packages/zypper.js")).zypper,
    pacman: async () => (await import("./packages/pacman.js")).pacman,
    homebrew: async () => (await import("./packages/homebrew.js")).homebrew,
    apt_repository: async () => (await import("./packages/repositories/apt-repository.js")).aptRepository,
    deb822_repository: async () => (await import("./packages/repositories/deb822-repository.js")).deb822Repository,
    yum_repository: async () => (await import("./packages/repositories/yum-repository.js")).yumRepository,
    zypper_repository: async () => (await import("./packages/repositories/zypper-repository.js")).zypperRepository,
    sd_service: async () => (await import("./sd-service.js")).sdService,
    user: async () => (await import("./accounts/user.js")).user,
    group: async () => (await import("./accounts/group.js")).group,
    authorized_key: async () => (await import("./accounts/authorized-key.js")).authorizedKey,
    sysctl: async () => (await import("./sysctl/sysctl.js")).sysctl,
    unarchive: async () => (await import("./archives/unarchive.js")).unarchive,
    echo: async () => (await import("./control/messages.js")).echo,
    fail: async () => (await import("./control/messages.js")).fail,
    assert: async () => (await import("./control/assert.js")).assert,
    debug: async () => (await import("./control/debug.js")).debug,
    set: async () => (await import("./control/set.js")).set,
    facts: async () => (await import("./control/facts.js")).facts,
  }) as [string, () => Promise<BuiltIn>][],
);

export const allBuiltIns = (): Promise<(readonly [tag: string, BuiltIn])[]> =>
  Promise.all(Array.from(BUILT_INS, async ([tag, load]) => [tag, await load()] as const));
