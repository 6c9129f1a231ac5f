import { stripVTControlCharacters } from 'node:util';

/** Enough for the findings of a repository that has tens of thousands. Far less is stored. */
const KEPT_START_BYTES = 4 * 1024 * 1024;
const KEPT_END_BYTES = 1024 * 1024;

/** Keeps the start of a command's output and its end, where the verdict is. */
export class CappedOutput {
  total = 0;
  private readonly start: Buffer[] = [];
  private readonly end: Buffer[] = [];
  private endBytes = 0;

  add(chunk: Buffer): void {
    const isInStart = this.total < KEPT_START_BYTES;
    this.total += chunk.length;
    if (isInStart) {
      this.start.push(chunk);
      return;
    }
    this.end.push(chunk);
    this.endBytes += chunk.length;
    while (this.endBytes > KEPT_END_BYTES) this.endBytes -= this.end.shift()?.length ?? 0;
  }

  get cutBytes(): number {
    return [...this.start, ...this.end].reduce((left, { length }) => left - length, this.total);
  }

  toString(): string {
    const mark = Buffer.from(this.cutBytes > 0 ? `\n[… ${this.cutBytes} bytes cut …]\n` : '');
    return stripVTControlCharacters(Buffer.concat([...this.start, mark, ...this.end]).toString('utf8'));
  }
}
