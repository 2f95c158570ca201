/** Where a host's facts come from: the system itself, or a program on it. */
export type FactSource = "system" | "facter" | "ohai";

/** The variables that `!facts` sets on every host. Each key of os-release gives one more. */
export const SYSTEM_VARIABLES = [
  "jet_os_type",
  "jet_os_flavor",
  "jet_arch",
  "jet_kernel",
  "jet_hostname",
  "jet_domain",
  "jet_fqdn",
  "jet_default_ipv4",
  "jet_default_ipv6",
  "jet_all_ipv4_addresses",
  "jet_all_ipv6_addresses",
  "jet_memtotal_mb",
  "jet_memfree_mb",
  "jet_swaptotal_mb",
  "jet_processor_count",
  "jet_processor_cores",
  "jet_processor_vcpus",
] as const;

/** The facts in Puppet's shapes. They are only under `facts`, since playbooks have variables called `os` or `memory`. */
export const PUPPET_FACTS: readonly string[] = ["networking", "memory", "processors", "os", "kernel", "kernelrelease"];

/** The flat names that older hierarchies use. */
export const LEGACY_NAMES = new Map([
  ["clientcert", "trusted.certname"],
  ["fqdn", "facts.networking.fqdn"],
  ["hostname", "facts.networking.hostname"],
  ["domain", "facts.networking.domain"],
  ["ipaddress", "facts.networking.ip"],
  ["osfamily", "facts.os.family"],
  ["operatingsystem", "facts.os.name"],
  ["operatingsystemrelease", "facts.os.release.full"],
  ["operatingsystemmajrelease", "facts.os.release.major"],
  ["architecture", "facts.os.architecture"],
]);

/** Whether Puppet has a fact of that name, which a role or a task may well use for something else. */
export const isPuppetName = (name: string): boolean => LEGACY_NAMES.has(name) || PUPPET_FACTS.includes(name);

/** Undefined for a name that no host reports. */
export function sourceOf(root: string): FactSource | undefined {
  if (root === "facter" || root === "ohai") return root;
  const names: readonly string[] = SYSTEM_VARIABLES;
  return names.includes(root) || PUPPET_FACTS.includes(root) || root.startsWith("jet_os_release_")
    ? "system"
    : undefined;
}
