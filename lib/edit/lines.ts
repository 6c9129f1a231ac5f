/** A line keeps its own ending, so that a file with mixed endings is written back as it was. */
export interface Line {
  text: string;
  end: string;
}

export function splitLines(text: string): Line[] {
  const parts = text.split(text.includes('\n') ? /(\r?\n)/ : /(\r)/);
  const lines: Line[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    lines.push({ text: parts[index] ?? '', end: parts[index + 1] ?? '' });
  }
  if (lines.at(-1)?.text === '') lines.pop();
  return lines;
}

export function joinLines(lines: Line[]): string {
  return lines.map(({ text, end }) => text + end).join('');
}

export function commonestEnd(lines: Line[]): string {
  const uses = (end: string): number => lines.filter((line) => line.end === end).length;
  return ['\r\n', '\r'].find((end) => uses(end) > uses('\n')) ?? '\n';
}

export function isBlank(line: string): boolean {
  return line.trim() === '';
}
