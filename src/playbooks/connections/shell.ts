import { type Channel, ChannelEnded } from "./channel.js";
import { TAG_WIDTH } from "./frames.js";

/**
 * After each reply the shell reads one line itself, and exits unless it is the marker. So stray bytes, such as the
 * rest of a file or a password that sudo did not take, are never run as commands.
 */
export const FRAMING = `
k_frame() { printf '%s%-${TAG_WIDTH}s' "$k_marker" "$1"; }
k_done() {
  k_frame "$1"
  IFS= read -r k_line && [ "$k_line" = "#$k_marker" ] || exit
}`;

export interface ShellReply {
  readonly status: number;
  /** What was printed before each `k_frame part`. */
  readonly parts: readonly Buffer[];
  /** What was printed after the last `k_frame part`. */
  readonly body: Buffer;
}

/** Requests and replies, one at a time, to whichever shell is reading the channel. */
export class Shell {
  constructor(readonly channel: Channel) {}

  /** Sends the marker's line first. A shell in `k_done` waits for that line, and a new shell takes it for a comment. */
  send(line: string): void {
    void this.channel.send(`#${this.channel.marker}\n${line}\n`);
  }

  /** `upload` runs once the script has sent `k_frame ready`: any sooner, and the shell's parser might take its bytes. */
  async request(script: string, upload?: () => Promise<void>): Promise<ShellReply> {
    this.send(`{ ${script}\n}; k_done $?`);
    const parts: Buffer[] = [];
    for (;;) {
      const { tag, body } = await this.channel.next();
      if (/^\d+$/.test(tag)) return { status: Number(tag), parts, body };
      if (tag === "part" && parts.length < 4) parts.push(body);
      else if (tag === "ready" && upload !== undefined) await upload();
      else return this.#lose();
    }
  }

  async #lose(): Promise<never> {
    await this.channel.end();
    throw new ChannelEnded(this.channel.errorText);
  }
}

/** The end of a reply's text, for the `detail` of a refusal. */
export const replyText = ({ body }: ShellReply): string | undefined =>
  body.subarray(-2000).toString().trim() || undefined;
