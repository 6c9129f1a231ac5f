import { decodeText } from '../../system/encoding.ts';
import { InputError } from '../../system/errors.ts';

export function errorAt(line: number, cause: string): InputError {
  return new InputError(`line ${line}: ${cause}`);
}

/** A cursor over a patch's lines. Each character is one byte, since the files in a patch need not share an encoding. */
export class PatchLines {
  /** The number of the next line, from 1. */
  number = 1;
  readonly endsInMidLine: boolean;
  readonly isUtf16: boolean;
  private readonly lines: string[];
  private readonly lastFilled: number;

  constructor(patch: Buffer) {
    const decoded = patch.includes(0) ? decodeText(patch) : undefined;
    this.isUtf16 = decoded !== undefined;
    const text = (decoded ? Buffer.from(decoded.text) : patch)
      .toString('latin1')
      .replace(/^\xef\xbb\xbf/, '');

    // git ends its own headers with LF, even for a file that has CRLF, so they show what an editor did.
    const lineEnd = /(?:^|[\r\n])(?:diff --git|@@ )[^\r\n]*(\r\n|\r|\n)/.exec(text)?.[1] ?? '\n';
    this.lines = text.replaceAll(lineEnd, '\n').split('\n');
    this.endsInMidLine = this.lines.at(-1) !== '';
    if (!this.endsInMidLine) this.lines.pop();
    this.lastFilled = this.lines.findLastIndex((line) => line !== '') + 1;
  }

  /** Nothing is left but empty lines. */
  get isAtEnd(): boolean {
    return this.number > this.lastFilled;
  }

  peek(ahead = 0): string | undefined {
    return this.lines[this.number - 1 + ahead];
  }

  matches(pattern: RegExp, ahead = 0): boolean {
    const line = this.peek(ahead);
    return line !== undefined && pattern.test(line);
  }

  take(): string {
    return this.lines[this.number++ - 1] ?? '';
  }

  takeWhile(pattern: RegExp): string[] {
    const taken: string[] = [];
    while (this.matches(pattern)) taken.push(this.take());
    return taken;
  }
}
