import type { Readable, Writable } from 'node:stream';

/** Resolves once the stream takes more, or never will. */
function drained(output: Writable): Promise<void> {
  return new Promise((resolve) => {
    if (!output.writableNeedDrain) return resolve();
    const finish = (): void => {
      output.off('drain', finish).off('close', finish);
      resolve();
    };
    output.on('drain', finish).on('close', finish);
  });
}

/**
 * Stops reading from one side while its messages wait to be handled, or to be read from one of `outputs`.
 * The other side is still read, so a client that has stopped reading can still cancel.
 */
export class BackPressure {
  private waiting = 0;
  private readonly filled = new Set<Writable>();
  private isReleased = false;

  constructor(
    private readonly input: Readable,
    private readonly outputs: readonly Writable[],
  ) {}

  /** Call this when a line arrives, and run the result when it is that line's turn. */
  hold(handle: () => Promise<void>): () => Promise<void> {
    this.waiting++;
    if (!this.isReleased) this.input.pause();
    return async () => {
      const lengths = this.outputs.map(({ writableLength }) => writableLength);
      try {
        await handle();
      } finally {
        for (const [index, output] of this.outputs.entries())
          if (output.writableLength > (lengths[index] ?? 0)) this.filled.add(output);
        if (--this.waiting === 0) void Promise.all([...this.filled].map(drained)).then(() => this.resume());
      }
    };
  }

  /** What a process wrote before it exited is read at once, since its pipe does not stay open. */
  release(): void {
    this.isReleased = true;
    this.resume();
  }

  private resume(): void {
    this.filled.clear();
    this.input.resume();
  }
}
