import { readdirSync, readFileSync } from 'node:fs';
import { execa } from 'execa';

const PAGE_BYTES = 4_096;

interface Row {
  pid: number;
  parent: number;
  group: number;
  bytes: number;
}

function rowsFromProc(): Row[] {
  return readdirSync('/proc').flatMap((name) => {
    try {
      if (!/^\d/.test(name)) return [];
      const stat = readFileSync(`/proc/${name}/stat`, 'latin1');
      // The program's name comes first, in brackets, and can hold anything.
      const fields = stat
        .slice(stat.lastIndexOf(')') + 2)
        .split(' ')
        .map(Number);
      return [
        {
          pid: Number(name),
          parent: fields[1] ?? 0,
          group: fields[2] ?? 0,
          bytes: (fields[21] ?? 0) * PAGE_BYTES,
        },
      ];
    } catch {
      return [];
    }
  });
}

async function rowsFromPs(): Promise<Row[]> {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,ppid=,pgid=,rss='], { reject: false });
  return stdout.split('\n').map((line) => {
    const [pid = 0, parent = 0, group = 0, kilobytes = 0] = line.trim().split(/\s+/).map(Number);
    return { pid, parent, group, bytes: kilobytes * 1024 };
  });
}

/**
 * The total usage of a process and its descendants. rlimits are unsuitable: they apply per process, exempt
 * root, or prevent Java and Node from starting.
 */
export async function measureUsage(leader: number): Promise<{ processes: number; bytes: number }> {
  const rows = process.platform === 'linux' ? rowsFromProc() : await rowsFromPs();
  const children = new Map<number, Row[]>();
  for (const row of rows) {
    if (!children.get(row.parent)?.push(row)) children.set(row.parent, [row]);
  }

  const family = new Set(rows.filter(({ group }) => group === leader));
  for (const member of family) for (const child of children.get(member.pid) ?? []) family.add(child);
  return { processes: family.size, bytes: [...family].reduce((sum, { bytes }) => sum + bytes, 0) };
}
