import type { Clock } from "../../host/clock.js";

/** By default, sshd starts to drop connections when 10 have not yet logged in. */
const MOST_AT_ONCE = 8;
/** A login that takes longer is probably waiting for a dead host behind a jump host, and stops counting. */
const LONGEST_TURN_MS = 3000;

interface Gate {
  inside: number;
  readonly waiting: (() => void)[];
}

/** Limits how many logins one server has to handle at once. */
export class LoginGates {
  readonly #gates = new Map<string, Gate>();

  constructor(private readonly clock: Clock) {}

  async through<Result>(server: string, logIn: () => Promise<Result>): Promise<Result> {
    const gate = this.#gates.get(server) ?? { inside: 0, waiting: [] };
    this.#gates.set(server, gate);
    if (gate.inside < MOST_AT_ONCE) gate.inside++;
    else await new Promise<void>((resume) => gate.waiting.push(resume));

    let isInside = true;
    const passOn = (): void => {
      if (!isInside) return;
      isInside = false;
      const next = gate.waiting.shift();
      if (next === undefined) gate.inside--;
      else next();
    };
    const cancelDeadline = this.clock.after(LONGEST_TURN_MS, passOn);
    try {
      return await logIn();
    } finally {
      cancelDeadline();
      passOn();
    }
  }
}
