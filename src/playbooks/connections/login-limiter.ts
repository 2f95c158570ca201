import type { Clock } from "../../host/clock.js";

/** By default, sshd starts to drop connections when 10 have not yet logged in. */
const MAX_LOGINS = 8;
/** A login that takes longer gives up its slot. It is probably waiting for a dead host behind a jump host. */
const MAX_LOGIN_SLOT_MS = 3000;

interface ServerSlots {
  taken: number;
  readonly waiting: (() => void)[];
}

/** Limits how many logins one server has to handle at once. */
export class LoginLimiter {
  readonly #servers = new Map<string, ServerSlots>();

  constructor(private readonly clock: Clock) {}

  async run<Result>(server: string, logIn: () => Promise<Result>): Promise<Result> {
    const slots = this.#servers.get(server) ?? { taken: 0, waiting: [] };
    this.#servers.set(server, slots);
    if (slots.taken < MAX_LOGINS) slots.taken++;
    else await new Promise<void>((resume) => slots.waiting.push(resume));

    let holdsSlot = true;
    const release = (): void => {
      if (!holdsSlot) return;
      holdsSlot = false;
      const next = slots.waiting.shift();
      if (next === undefined) slots.taken--;
      else next();
    };
    const cancelDeadline = this.clock.after(MAX_LOGIN_SLOT_MS, release);
    try {
      return await logIn();
    } finally {
      cancelDeadline();
      release();
    }
  }
}
