import { CallError } from "../../functions/call-error.js";
import type { Channel } from "./channel.js";
import type { Content } from "./host.js";

/** Pieces are small, so that a task which is stopped can close the shell's input promptly. */
const PIECE_BYTES = 256 * 1024;

/**
 * Sends exactly `content.size` bytes. Otherwise it ends the channel, since the host would wait for ever for the rest.
 */
export async function upload(channel: Channel, content: Content): Promise<void> {
  const changed = (): CallError =>
    new CallError("the source changed while it was being sent", { hint: "Run the task again." });
  let left = content.size;
  // The last byte is held back until the source has ended, so that a source which grew is never put in place.
  let lastByte: Uint8Array | undefined;
  try {
    for await (const chunk of content.chunks()) {
      if (chunk.length === 0) continue;
      left -= chunk.length;
      if (left < 0) throw changed();
      if (left === 0) lastByte = Uint8Array.from(chunk.subarray(-1));
      const bytes = left === 0 ? chunk.subarray(0, -1) : chunk;
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        await channel.send(bytes.subarray(at, at + PIECE_BYTES));
        if (!channel.isOpen) return;
      }
    }
    if (left > 0) throw changed();
    if (lastByte !== undefined) await channel.send(lastByte);
  } catch (error) {
    await channel.end();
    throw error;
  }
}
