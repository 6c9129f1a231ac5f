export interface Cell {
  markdown: string;
  isHeader: boolean;
  columns?: number;
  rows?: number;
}

const WIDEST_SPAN = 50;
/** Code and tables mean something else once their lines are joined. */
const NEEDS_LINES = /^[ >]*(?:```|\| --- )/m;

const spanOf = (count = 1): number => Math.min(Math.max(Math.trunc(count) || 1, 1), WIDEST_SPAN);

/** Markdown has no merged cells, so the places that one covers point at it. */
function toGrid(rows: Cell[][]): Cell[][] {
  const grid: Cell[][] = rows.map(() => []);
  rows.forEach((cells, top) => {
    let left = 0;
    for (const cell of cells) {
      while (grid[top]?.[left]) left++;
      grid.slice(top, top + spanOf(cell.rows)).forEach((line, down) => {
        for (let across = 0; across < spanOf(cell.columns); across++)
          line[left + across] = down + across === 0 ? cell : { ...cell, markdown: down ? '↑' : '←' };
      });
    }
  });
  return grid;
}

/**
 * A Markdown table in which every cell keeps its row and column. One with no header gets an empty one.
 * A cell that holds code or a table follows it, under a number.
 */
export function tableToMarkdown(rows: Cell[][]): string {
  const grid = toGrid(rows);
  const hasHead = grid[0]?.every(({ isHeader, markdown }) => isHeader || !markdown);
  const below: string[] = [];

  function textOf({ markdown, isHeader }: Cell, isInHead: boolean): string {
    if (NEEDS_LINES.test(markdown)) {
      const name = `Cell ${below.length + 1}`;
      below.push(`${name}:\n\n${markdown}`);
      return `(${name}, below)`;
    }
    const line = markdown.replaceAll('|', '\\|').replace(/\n+/g, '<br>');
    return isHeader && !isInHead && /^[^*←↑]+$/.test(line) ? `**${line}**` : line;
  }

  const lines = grid.map((cells, index) => cells.map((cell) => textOf(cell, index === 0 && !!hasHead)));
  const [head = [], ...body] = hasHead ? lines : [[], ...lines];
  // A reader drops the cells that the head has no column for, and adds those that a row lacks.
  const width = lines.reduce((widest, { length }) => Math.max(widest, length), 1);
  const full = Array.from({ length: width }, (_, column) => head[column] ?? '');
  const table = [full, full.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`);
  return [table.join('\n'), ...below].join('\n\n');
}
