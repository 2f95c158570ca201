/** Gravest first. */
export const MARKS = ["failed", "remove", "replace", "change", "import", "add", "uncertain"] as const;

export type Mark = (typeof MARKS)[number];

/** Drawn around the boxes that one plugin resource or step made. */
export interface Frame {
  readonly name: string;
  readonly kind: string;
  readonly maker: string;
}

export interface Box {
  readonly name: string;
  /** Boxes of one kind may be folded together. */
  readonly kind: string;
  /** The lines under its name. */
  readonly details: readonly string[];
  /** How many resources, stacks or playbooks it stands for. */
  readonly size: number;
  readonly shape: "plain" | "round" | "folded";
  readonly mark?: Mark | undefined;
  /** What `mark` says may not happen. */
  readonly uncertain?: boolean | undefined;
  readonly frame?: Frame | undefined;
}

/** From what is needed to what needs it, which is the order of creation. */
export interface Arrow {
  readonly from: Box;
  readonly to: Box;
  readonly labels?: readonly string[] | undefined;
}

export interface Diagram {
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

export interface GraphOptions {
  /** Nothing is folded, cut short or left out. */
  readonly all?: boolean | undefined;
  /** Hides secrets. It is given each name before that is cut or escaped, after which no mask would know them. */
  readonly mask?: ((text: string) => string) | undefined;
}
