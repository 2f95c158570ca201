let isClaimed = false;

/**
 * Says that the process exists only to run one command, so it may be tuned for that. Only the command line's entry may
 * call this: when Kombustion is a library, the process belongs to another program.
 */
export function claimProcess(): void {
  isClaimed = true;
}

export const isOwnProcess = (): boolean => isClaimed;
