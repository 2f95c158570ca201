// The views use these too. They have a file of their own so that showing a playbook's plan loads no code for stacks.

export const shortPath = (path: string): string => path.replace(/^Properties\./, "");

/** The marker in a grant's `other` for a resource whose grants could not be read. */
export const UNREAD = "(definition unknown)";
