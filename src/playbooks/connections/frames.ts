/** The size limit for a file that is read, and for each output stream of a command. */
export const MAX_BYTES = 16 * 1024 * 1024;

/** A frame ends with the connection's secret marker and a tag, padded to this width. */
export const TAG_WIDTH = 8;

export interface ReplyFrame {
  readonly body: Buffer;
  readonly tag: string;
}

/** Cuts a shell's output into frames, wherever the chunks happen to break. */
export class FrameSplitter {
  #parts: Buffer[] = [];
  #size = 0;
  /** The last bytes seen, which may be the start of a marker. */
  #tail: Buffer = Buffer.alloc(0);

  constructor(private readonly marker: string) {}

  /** The size of the unfinished frame. */
  get buffered(): number {
    return this.#size;
  }

  push(chunk: Buffer): ReplyFrame[] {
    const frames: ReplyFrame[] = [];
    const trailer = this.marker.length + TAG_WIDTH;
    let rest = Buffer.concat([this.#tail, chunk]);
    for (let at = rest.indexOf(this.marker); at >= 0 && at + trailer <= rest.length; at = rest.indexOf(this.marker)) {
      frames.push({
        body: Buffer.concat([...this.#parts, rest.subarray(0, at)]),
        tag: rest.toString("latin1", at + this.marker.length, at + trailer).trim(),
      });
      this.#parts = [];
      this.#size = 0;
      rest = rest.subarray(at + trailer);
    }
    const safeLength = Math.max(0, rest.length - trailer + 1);
    if (safeLength > 0) this.#parts.push(rest.subarray(0, safeLength));
    this.#size += safeLength;
    this.#tail = Buffer.from(rest.subarray(safeLength));
    return frames;
  }
}
