import fc from "fast-check";
import { expect, test } from "vitest";
import { FrameSplitter, TAG_WIDTH } from "../../../src/playbooks/connections/frames.js";

const MARKER = "0123456789abcdef0123456789abcdeX";

test("any bytes are framed the same, wherever the chunks break", () => {
  const nearMarker = fc.nat(MARKER.length - 1).map((length) => Buffer.from(`${MARKER.slice(0, length)}0`));
  const body = fc.array(fc.oneof(fc.uint8Array(), nearMarker)).map((pieces) => Buffer.concat(pieces));
  const frames = fc.array(
    fc.record({ body, tag: fc.constantFrom("0", "255", "part", "ready") }, { noNullPrototype: true }),
  );
  const property = fc.property(frames, fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 }), (sent, sizes) => {
    let rest = Buffer.concat(sent.flatMap(({ body, tag }) => [body, Buffer.from(MARKER + tag.padEnd(TAG_WIDTH))]));
    const splitter = new FrameSplitter(MARKER);
    const received = [];
    for (let turn = 0; rest.length > 0; turn++) {
      const size = sizes[turn % sizes.length];
      received.push(...splitter.push(rest.subarray(0, size)));
      rest = rest.subarray(size);
    }
    expect(received).toEqual(sent);
  });
  fc.assert(property, { seed: 6, numRuns: Number(process.env.RUNS ?? 200) });
});
