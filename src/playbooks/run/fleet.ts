import type { Place } from "../../diagnostics/diagnostic.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Play } from "../language/model.js";
import { assignmentsOf } from "../variables/definitions.js";
import { type Layer, NO_VARIABLES, type Variable } from "../variables/layer.js";
import type { Progress } from "./host-state.js";

/** What a run knows of all its hosts and plays, whatever the limits. Nothing is worked out until `hostvars` needs it. */
export class Fleet implements Progress {
  started = 0;
  #selectedHosts: ReadonlySet<string> | undefined;
  #definesGroups: boolean | undefined;
  readonly #assignments = new Map<Play, Map<string, Place>>();
  readonly #definitions = new Map<Play, Layer>();

  constructor(
    private readonly inventory: Inventory,
    private readonly plays: readonly Play[],
    private readonly selected: readonly { readonly hosts: readonly string[] }[],
  ) {}

  /** Whether the user has a variable called `groups` anywhere. */
  get definesGroups(): boolean {
    this.#definesGroups ??=
      this.inventory.allLayers().some((layer) => layer.has("groups")) ||
      this.plays.some((play) => this.#definedBy(play).has("groups") || this.#assignedBy(play).has("groups"));
    return this.#definesGroups;
  }

  isInPlay(host: string, { groups }: Play): boolean {
    return groups.some(({ name }) => this.inventory.groupsOf(host).includes(name));
  }

  /** The play whose SSH settings reach the host, while `current` runs. Those of another host's play may lead elsewhere. */
  playToReach(host: string, current: Play): Play {
    if (this.isInPlay(host, current)) return current;
    // A copy, because a play keeps the address that a host had when it started.
    return { ...(this.plays.find((play) => this.isInPlay(host, play)) ?? withoutVariables(current)) };
  }

  /** A task, up to the end of `current`, that would set the host's variable if the limits did not leave the host out. */
  skippedAssignment(host: string, name: string, current: Play): Place | undefined {
    this.#selectedHosts ??= new Set(this.selected.flatMap(({ hosts }) => hosts));
    if (this.#selectedHosts.has(host)) return undefined;
    return this.plays
      .slice(0, this.plays.indexOf(current) + 1)
      .map((play) => (this.isInPlay(host, play) ? this.#assignedBy(play).get(name) : undefined))
      .find(Boolean);
  }

  /** A variable that one of the host's plays, or a role of such a play, defines. */
  definitionInPlays(host: string, name: string): Variable | undefined {
    const play = this.plays.find((one) => this.#definedBy(one).has(name) && this.isInPlay(host, one));
    return play && this.#definedBy(play).get(name);
  }

  #definedBy(play: Play): Layer {
    if (!this.#definitions.has(play)) {
      const ofRoles = play.steps.flatMap(({ use }) => (use ? [use.role.defaults, use.vars] : []));
      const layers = [...new Set([play.defaults, ...play.vars, ...ofRoles])];
      this.#definitions.set(play, new Map(layers.flatMap((layer) => [...layer])));
    }
    return this.#definitions.get(play) as Layer;
  }

  #assignedBy(play: Play): ReadonlyMap<string, Place> {
    if (!this.#assignments.has(play)) {
      const found = play.steps.flatMap(({ task }) =>
        (assignmentsOf(task) ?? []).map(([name]) => [name, task.place] as const),
      );
      this.#assignments.set(play, new Map(found));
    }
    return this.#assignments.get(play) as Map<string, Place>;
  }
}

export const withoutVariables = (play: Play): Play => ({ ...play, defaults: NO_VARIABLES, vars: [] });
