import { stripVTControlCharacters } from 'node:util';

/** Enough for tens of thousands of findings. Much less is stored afterwards. */
const KEPT_START_BYTES = 4 * 1024 * 1024;
const KEPT_END_BYTES = 1024 * 1024;

/** Keeps the start and the end of a command's output. The end usually has the summary. */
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
